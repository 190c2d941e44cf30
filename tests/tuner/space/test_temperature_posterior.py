import numpy as np

from tuner.space.temperature_posterior import TemperaturePosterior


def test_a_lucky_cold_run_counts_once_however_often_it_is_repeated():
    log_temperatures = np.array([-4.0, -2.0, -1.0, 0.0, 2.0, 4.0])
    costs = np.array([100.0, 101.0, 100.5, 104.0, 150.0, 180.0])

    def place(repeats):
        tried = np.append(-5.0 - np.arange(repeats), log_temperatures)
        results = np.append(np.full(repeats, costs[0]), costs)
        return TemperaturePosterior(-5.0, tried, results, np.zeros(len(tried), int)).place

    assert place(6) == place(0) > -4
