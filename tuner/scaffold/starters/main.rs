// A starter annealer. It splits a graph's vertices in two so that the cut edges weigh the most.
// Input: N M, then M rows of `a b weight`. Output: each vertex's side.

// ---- anneal-tuner: parameters and schedule ----
fn param(name: &str, fallback: f64) -> f64 {
    std::env::var(name).map_or(fallback, |text| text.parse().expect(name))
}
// Call once: `let temperature = schedule();`
fn schedule() -> impl Fn(f64) -> f64 {
    let (t0, a, b) = (param("T0", 100.0), param("paramA", 1.0), param("paramB", 4.0));
    move |progress| t0 * (1.0 - progress).powf(a) * (-progress * b).exp2()
}
// ---- end ----

// ---- anneal-tuner: optional trace ----
struct Trace {
    on: bool,
    lines: u32,
    moves: [(&'static str, u64, u64, f64); 16],
}
impl Trace {
    fn new() -> Self {
        Trace { on: param("ANNEAL_TRACE", 0.0) == 1.0, lines: 0, moves: Default::default() }
    }
    // After each try. `gain` is the improvement: negative for a step that makes things worse.
    fn count(&mut self, index: usize, name: &'static str, accepted: bool, gain: f64) {
        if self.on {
            let m = &mut self.moves[index];
            *m = (name, m.1 + 1, m.2 + accepted as u64, m.3 + if accepted { gain } else { 0.0 });
        }
    }
    // Whenever progress is updated, and with 1 at the end.
    fn step(&mut self, progress: f64, score: f64) {
        if self.on && (progress * 32.0) as u32 > self.lines {
            self.lines = (progress * 32.0) as u32;
            let mut line = format!("[TRACE] progress={progress:.4} cost={score}");
            for m in self.moves.iter_mut().filter(|m| !m.0.is_empty()) {
                line += &format!(" {}={},{},{}", m.0, m.1, m.2, m.3);
                *m = (m.0, 0, 0, 0.0);
            }
            eprintln!("{line}");
        }
    }
}
// ---- end ----

struct SplitMix(u64);
impl SplitMix {
    // Uniform in [0, 1).
    fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e3779b97f4a7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58476d1ce4e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d049bb133111eb);
        ((z ^ z >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }
    fn below(&mut self, n: usize) -> usize {
        (self.unit() * n as f64) as usize
    }
}

fn main() {
    let started = std::time::Instant::now();
    let (iterations, time_limit) = (param("ITERATIONS", 0.0), param("TIME_LIMIT", 0.05));
    let (mix_flip, mix_pair) = (param("mix_flip", 0.5), param("mix_pair", 0.5));
    let mut rng = SplitMix(param("SEED", 0.0) as u64);
    let (temperature, mut trace) = (schedule(), Trace::new());

    let text = std::io::read_to_string(std::io::stdin()).unwrap();
    let numbers: Vec<usize> = text.split_whitespace().map(|word| word.parse().unwrap()).collect();
    let (n, edges) = (numbers[0], numbers[2..].chunks(3).collect::<Vec<_>>());
    let mut neighbours = vec![vec![]; n];
    for edge in &edges {
        neighbours[edge[0]].push((edge[1], edge[2] as f64));
        neighbours[edge[1]].push((edge[0], edge[2] as f64));
    }
    let mut side = vec![0; n];
    // Moves vertices to the other side, and returns the change in score.
    let mut flip = |vertices: &[usize]| {
        let mut gain = 0.0;
        for &vertex in vertices {
            for &(other, weight) in &neighbours[vertex] {
                gain += if side[vertex] == side[other] { weight } else { -weight };
            }
            side[vertex] ^= 1;
        }
        gain
    };

    let (mut score, mut t) = (0.0, 0.0);
    for tried in 0..if iterations > 0.0 { iterations as u64 } else { u64::MAX } {
        if tried % 128 == 0 {
            let spent = started.elapsed().as_secs_f64();
            let progress = if iterations > 0.0 { tried as f64 / iterations } else { spent / time_limit };
            if progress >= 1.0 {
                break;
            }
            t = temperature(progress);
            trace.step(progress, score);
        }
        // Flip one vertex, or both ends of an edge.
        let pair = rng.unit() * (mix_flip + mix_pair) < mix_pair;
        let single = [rng.below(n)];
        let vertices = if pair { &edges[rng.below(edges.len())][..2] } else { &single[..] };
        let gain = flip(vertices);
        let accepted = gain >= t * (1.0 - rng.unit()).ln();
        if accepted {
            score += gain;
        } else {
            flip(vertices);
        }
        trace.count(pair as usize, if pair { "pair" } else { "flip" }, accepted, gain);
    }
    trace.step(1.0, score);

    side.iter().for_each(|s| println!("{s}"));
    eprintln!("Score = {score}");
}
