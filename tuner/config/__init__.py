"""Study files and options. Text goes in, and a checked description of a study comes out."""
