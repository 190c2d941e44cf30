// ---- anneal-tuner: parameters and schedule ----
static double param(String name, double fallback) {
    String text = System.getenv(name);
    return text == null ? fallback : Double.parseDouble(text);
}
static final double T0 = param("T0", 100), paramA = param("paramA", 1), paramB = param("paramB", 4);
static double temperature(double progress) {
    return T0 * Math.pow(1 - progress, paramA) * Math.pow(2, -progress * paramB);
}
// ---- end ----
