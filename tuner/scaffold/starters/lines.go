// ---- anneal-tuner: parameters and schedule ----
func param(name string, fallback float64) float64 {
	if value, err := strconv.ParseFloat(os.Getenv(name), 64); err == nil {
		return value
	}
	return fallback
}

var T0, paramA, paramB = param("T0", 100), param("paramA", 1), param("paramB", 4)

func temperature(progress float64) float64 {
	return T0 * math.Pow(1-progress, paramA) * math.Exp2(-progress*paramB)
}

// ---- end ----
