"""The page's frame, tables and plots. Nothing here knows what a study is."""
