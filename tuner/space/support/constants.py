"""The constants that decide what is shown. `benchmarks/range_coverage.py` measures their effect.

Positions are in the model's unit cube, and sizes are in standard deviations of one run.
"""

# An axis with at most this many values is read value by value. Any other is cut into this many.
CELLS = 40
# A whole number's remainder by this tells its remainders by each of these.
PERIOD, DIVISORS = 12, (2, 3, 4, 6, 12)

# Where the slope of real losses against the model's may rise, in its units; and the fits.
KNOTS, EXPANSION_FITS = (1.5, 2.5, 4.0, 6.0, 9.0, 13.0), 3
# How fast the residuals may grow with the loss, in the model's units.
SPREADS = (0.0, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)
# Residuals are cut back to this many times their upper quartile.
TAMING = 6.0

# What the model may have missed along an axis: the lengths over which it persists, and its sizes.
ROUGH_LENGTHS = (0.05, 0.3)
ROUGH_SIZES = (0.0, 0.15, 0.3, 0.6, 1.2, 2.4, 5.0, 10.0)
# The prior probability that nothing was missed; and that nothing depends on the remainder.
SMOOTH_PRIOR, NO_PERIOD_PRIOR = 0.5, 0.95
# How often each axis is fitted again to what the others leave; and all, with new weights.
SWEEPS, PASSES = 2, 2
# A cell's runs show a misfit if their median residual is this many standard errors of a mean.
MISFIT_Z = 3.0
# The model's error as a share of the loss that it predicts, whatever the number of runs.
RELATIVE_ERROR = 0.1

# A position counts as visited with this many good runs within this distance; or one at its value.
FEWEST_NEAR, NEAR = 3, 0.05
# A range does not cross a wider gap between runs.
WIDEST_GAP = 0.06
# A run is bad if it failed, or scored this far from what was expected.
OUTLIER_Z = 3.5
# A bad run says nothing about its value if good runs on its two sides are this close together.
EXCUSING_GAP = 0.015
# The chance that random failures are blamed on some values of some parameter.
FALSE_BLAME = 0.05

# A band reaches as far as its neighbours within this distance, since a step may lie between them.
STEP_DOUBT = 0.05
# The chance that some parameter without an effect is said to have one, at a given value.
FALSE_EFFECT = 0.02
# A parameter also matters if its default loses this many standard errors.
CHANGE_Z = 2.5
# The half width of a band, in standard errors. It must hold along a whole curve.
BAND_Z = 3.0
# Its ends move away from 0 by this factor, since a fit flattens peaks that few runs saw.
PEAK_FACTOR = 1.4
# A value is drawn if its standard error is below this many tolerances, or this share of its loss.
DRAWN_TOLERANCES, DRAWN_SHARE = 3.0, 0.5
# A real number's range is shown only if it is this wide.
NARROWEST_RANGE = 0.03
# A value is as good as the best if it loses less than this, by this many standard errors.
AS_GOOD_SHARE, AS_GOOD_Z = 0.5, 2.5
# Where runs have hardly any noise, it may lose this share of the gain that the check measured.
AS_GOOD_SHARE_OF_GAIN = 0.02
# The noise of a run is at most this many standard errors above what the check measured.
NOISE_Z = 1.5
# The check refutes the model if they differ by this many standard errors.
REFUTING_Z = 2.5
# The fewest successful runs, less one for each block, from which anything is shown.
FEWEST_RUNS = 12
