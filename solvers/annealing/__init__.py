"""One annealing run in Python: its clock, its first temperature and its trace."""
