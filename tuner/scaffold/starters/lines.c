// ---- anneal-tuner: parameters and schedule ----
double param(const char* name, double fallback) {
    const char* text = getenv(name);
    return text ? atof(text) : fallback;
}
double temperature(double progress) {
    static double t0 = -1, a, b;
    if (t0 < 0) t0 = param("T0", 100), a = param("paramA", 1), b = param("paramB", 4);
    return t0 * pow(1 - progress, a) * exp2(-progress * b);
}
// ---- end ----
