"""`init`: a first study for a contest folder, or a starter for an empty one."""
