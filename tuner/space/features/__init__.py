"""Learning how the best parameters depend on an instance's features.

The search goes on in the parameters of a typical instance. A `FeatureModel` carries them to each
actual instance, and is itself refitted from time to time.
"""
