//! A workspace in which the forks are built, and the test programs are started without cargo.
//!
//! All of it is done by scripts in the sandbox, which keep their files in one scratch folder.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use gatecrew_process::{Exit, Flow, Lines, Stream};

use super::cargo::{Build, Cargo};
use super::schemata::{Branch, OFF, Schemata, TRACE};
use crate::general::{MEMORY_CAP, PATIENCE, SLACK};
use crate::hook::quoted;
use crate::{Command, Error, Outcome, Workspace, pattern};

/// The status of a program that has used up its processor time.
const OUT_OF_TIME: i32 = 128 + 24;
/// A test that is quicker than this is run again without the mutant right after it fails, in case an earlier
/// mutant has spoiled something. For a slower one, the run that traced it has to do.
const QUICK: Duration = Duration::from_millis(250);
/// A test program that is quicker than this costs a mutant little more than one of its tests would.
const BRIEF: Duration = Duration::from_millis(25);
/// How long one shell goes on taking mutants. Starting it in the sandbox takes longer than most tests.
const SHARED: Duration = Duration::from_secs(1);
/// What a panic says that the compiler can foresee.
const FORESEEABLE: &str = "^attempt to |^index out of bounds";

/// One start of a test program.
#[derive(Clone, Default)]
pub(super) struct Probe {
    /// The script that sets up the folder, environment and arguments that cargo gave it.
    unit: String,
    /// The one test to run. With none, it runs as cargo ran it.
    pub test: Option<String>,
    pub is_doc: bool,
    /// A doc test that should panic.
    should_fail: bool,
    pub wall: Duration,
    cpu: f64,
    pub forks: HashSet<usize>,
}

/// What one workspace has learnt by building.
pub(super) struct Bench {
    folder: PathBuf,
    longest: Duration,
    /// The texts that were last written, so that a crate isn't rebuilt for nothing.
    written: HashMap<String, String>,
    pub build: Build,
    /// The forks that were reached while building, where a switch comes too late.
    pub early: HashSet<usize>,
    /// The forks that were reached under rustdoc.
    pub documented: HashSet<usize>,
    units: Vec<Probe>,
}

impl Bench {
    pub fn new(workspace: &dyn Workspace, longest: Duration) -> Self {
        Self {
            folder: workspace.scratch().join("rust"),
            longest,
            written: HashMap::new(),
            build: Build::default(),
            early: HashSet::new(),
            documented: HashSet::new(),
            units: Vec::new(),
        }
    }

    /// A shell that has the folder in `$d`. It reads its script, which may be too long for an argument.
    fn shell(&self, script: &str, deadline: Duration) -> Command {
        let script =
            format!("ulimit -c 0; {MEMORY_CAP}; d={}\n{script}", quoted(&self.folder.to_string_lossy()));
        Command { script: "exec sh -s".into(), env: Vec::new(), deadline, stdin: Some(script.into_bytes()) }
    }

    /// Runs a script, and gives `hear` each line that it prints.
    fn run(
        &self,
        workspace: &mut dyn Workspace,
        script: &str,
        deadline: Duration,
        mut hear: impl FnMut(&str),
    ) -> Result<Exit, Error> {
        let command = self.shell(&format!("{{ {script}\nexit; }} </dev/null\n"), deadline);
        let mut lines = Lines::new(4 << 20);
        workspace.run(&command, &mut |stream: Stream, bytes: &[u8]| {
            if stream == Stream::Stdout {
                lines.push(bytes, |line| hear(&String::from_utf8_lossy(line.bytes)));
            }
            Flow::Continue
        })
    }

    /// Whether the forks build. If not, the complaints are in `self.build`.
    pub fn compile(
        &mut self,
        workspace: &mut dyn Workspace,
        schemata: &Schemata,
        commands: &[Cargo],
    ) -> Result<bool, Error> {
        for (path, text) in schemata.texts(&self.folder) {
            if self.written.get(path) != Some(&text) {
                workspace.write(path, &text)?;
                self.written.insert(path.to_owned(), text);
            }
        }
        let builds: Vec<String> = commands.iter().map(Cargo::build).collect();
        let script = format!(
            "rm -rf \"$d\"; mkdir -p \"$d/units\"; : >\"$d/hits\"; echo {TRACE} >\"$d/switch\"\n\
             {}; status=$?; cat \"$d/hits\"; exit $status",
            builds.join(" && ")
        );
        let (mut build, mut early) = (Build::default(), Vec::new());
        let exit = self.run(workspace, &script, self.longest, |line| match line.parse::<usize>() {
            Ok(fork) => early.push(fork),
            Err(_) => build.hear(line.as_bytes()),
        })?;
        self.build = build;
        self.early.extend(early);
        Ok(exit == Exit::Code(0))
    }

    /// Has cargo show how it starts each test program. False if it doesn't.
    pub fn record(&mut self, workspace: &mut dyn Workspace, test: &Cargo) -> Result<bool, Error> {
        let runner = serde_json::json!(["sh", self.folder.join("runner").to_string_lossy()]);
        let config = quoted(&format!("target.'cfg(all())'.runner={runner}"));
        let script = format!(
            "printf %s {} >\"$d/runner\"; : >\"$d/hits\"\n{} && {} >&2 && cat \"$d/index\" \"$d/hits\"",
            quoted(include_str!("runner.sh")),
            if test.is_nextest() { "true".into() } else { test.has_doc_runner() },
            test.with(&format!("--config {config}")),
        );
        let (mut units, mut documented) = (Vec::new(), HashSet::new());
        let exit =
            self.run(
                workspace,
                &script,
                self.longest,
                |line| match line.split(' ').collect::<Vec<_>>()[..] {
                    [unit, kind, status] => units.push(Probe {
                        unit: unit.to_owned(),
                        is_doc: kind == "doc",
                        should_fail: status != "0",
                        ..Probe::default()
                    }),
                    _ => documented.extend(line.parse::<usize>()),
                },
            )?;
        (self.units, self.documented) = (units, documented);
        Ok(exit == Exit::Code(0) && !self.units.is_empty())
    }

    /// A command that starts the probe. `options` go to the program after cargo's own.
    fn start(&self, probe: &Probe, limit: &str, options: &str) -> String {
        // A shell drops the variables whose names it couldn't use.
        let dropped = self.build.programs.iter().filter(|(name, _)| name.contains('-'));
        let env: Vec<_> =
            dropped.map(|(name, path)| quoted(&format!("CARGO_BIN_EXE_{name}={path}"))).collect();
        let exec = if env.is_empty() { "exec".into() } else { format!("exec env {}", env.join(" ")) };
        let start = match &probe.test {
            Some(test) => format!("{exec} \"$1\" --exact {}", quoted(test)),
            None => format!("{exec} \"$@\" {options}"),
        };
        // A backtrace takes far longer than most tests.
        format!("(. \"$d\"/units/{}; export RUST_BACKTRACE=0; {limit}{start})", quoted(&probe.unit))
    }

    /// Every test program, and with `singly` each test that passes alone. `None` if a program doesn't pass.
    pub fn learn(&self, workspace: &mut dyn Workspace, singly: bool) -> Result<Option<Vec<Probe>>, Error> {
        let mut probes = self.trace(workspace, self.units.clone(), self.longest)?;
        if probes.len() < self.units.len() {
            return Ok(None);
        }
        let listed = probes
            .iter()
            .filter(|unit| singly && !unit.is_doc && !unit.forks.is_empty() && unit.wall > BRIEF);
        let list =
            |unit: &Probe| format!("echo {}; {}\n", quoted(&unit.unit), self.start(unit, "", "--list"));
        let (mut singles, mut unit) = (Vec::new(), None);
        let deadline = probes.iter().map(|unit| unit.wall).sum::<Duration>() * 2 * PATIENCE + 2 * SLACK;
        self.run(workspace, &listed.map(list).collect::<String>(), deadline, |line| {
            unit = self.units.iter().find(|unit| unit.unit == line).or(unit);
            let found = unit.zip(line.strip_suffix(": test"));
            singles.extend(found.map(|(unit, test)| Probe { test: Some(test.to_owned()), ..unit.clone() }));
        })?;
        // Tests that share a costly setup each pay for it alone, so there may not be time for all.
        probes.extend(self.trace(workspace, singles, deadline)?);
        Ok(Some(probes))
    }

    /// Runs each without a mutant. Returns those that pass, with their times and the forks that they reach.
    fn trace(
        &self,
        workspace: &mut dyn Workspace,
        probes: Vec<Probe>,
        deadline: Duration,
    ) -> Result<Vec<Probe>, Error> {
        let mut script = format!("echo {TRACE} >\"$d/switch\"; echo begin\n");
        for probe in &probes {
            let start = self.start(probe, "", "");
            script += &format!(
                ": >\"$d/hits\"; {start} >/dev/null 2>&1; s=$?; cat \"$d/hits\"; times; echo end $s\n"
            );
        }
        let times = pattern(r"(\d+)m([\d.,]+)s");
        let (mut waiting, mut passed, mut forks) = (probes.into_iter(), Vec::new(), HashSet::new());
        let (mut began, mut cpu_before, mut cpu_now) = (Instant::now(), 0.0, 0.0);
        self.run(workspace, &script, deadline, |line| {
            if let Ok(fork) = line.parse::<usize>() {
                forks.insert(fork);
            } else if let Some(status) = line.strip_prefix("end ") {
                let (wall, cpu, forks) = (began.elapsed(), cpu_now - cpu_before, std::mem::take(&mut forks));
                let probe = waiting.next().filter(|probe| probe.should_fail == (status != "0"));
                passed.extend(probe.map(|probe| Probe { wall, cpu, forks, ..probe }));
                (began, cpu_before) = (Instant::now(), cpu_now);
            } else if line == "begin" {
                began = Instant::now();
            } else {
                // The last line of `times` has the user and system time of all children so far.
                let number = |text: &str| text.replace(',', ".").parse().unwrap_or(0.0);
                cpu_now =
                    times.captures_iter(line).map(|time| number(&time[1]) * 60.0 + number(&time[2])).sum();
            }
        })?;
        Ok(passed)
    }

    /// Tries mutants in one shell, each against its probes until one fails. `hear` is told which, and nothing if a run
    /// proves nothing. False if there was no mutant left.
    pub fn try_branches<'b, 'p>(
        &self,
        workspace: &mut dyn Workspace,
        all: &[Probe],
        mut next: impl FnMut() -> Option<(&'b Branch<'b>, Vec<&'p Probe>)>,
        mut hear: impl FnMut(&'b Branch<'b>, Outcome, Option<&'p Probe>),
    ) -> Result<bool, Error> {
        let Some(first) = next() else { return Ok(false) };
        // A process that one mutant leaves running could fail the next one's tests, which only a control shows.
        let is_shared = all.iter().all(|probe| probe.wall < QUICK);
        let usual: Duration = match is_shared {
            true => all.iter().filter(|probe| probe.test.is_none()).map(|probe| probe.wall * 2).sum(),
            false => first.1.iter().map(|probe| probe.wall).sum(),
        };
        let deadline = (usual * PATIENCE + 2 * SLACK + SHARED).min(self.longest);
        let command = self.shell(&self.script(first.0, &first.1), deadline);
        let (mut current, mut failure, mut lines, began) =
            (Some(first), None, Lines::new(4096), Instant::now());
        let exit = workspace.run(&command, &mut |stream: Stream, bytes: &[u8]| {
            let mut ended = None;
            if stream == Stream::Stdout {
                lines.push(bytes, |line| match String::from_utf8_lossy(line.bytes).split_once(' ') {
                    Some(("end", status)) => ended = Some(status == "0"),
                    said => {
                        failure = said
                            .and_then(|(index, status)| index.parse::<usize>().ok().zip(status.parse().ok()))
                    }
                });
            }
            let Some((is_proven, (branch, probes))) = ended.and_then(|ended| Some((ended, current.take()?)))
            else {
                return Flow::Continue;
            };
            match failure.take() {
                _ if !is_proven => return Flow::Finished,
                Some((_, OUT_OF_TIME)) => hear(branch, Outcome::Timeout, None),
                Some((index, _)) => hear(branch, Outcome::Killed, probes.get(index).copied()),
                None => hear(branch, Outcome::Survived, None),
            }
            current = (is_shared && began.elapsed() < SHARED).then(&mut next).flatten();
            let script = current.as_ref().map(|(branch, probes)| self.script(branch, probes));
            script.map_or(Flow::Finished, |script| Flow::Send(script.into_bytes()))
        })?;
        if let (Exit::TimedOut, Some((branch, _))) = (exit, current) {
            hear(branch, Outcome::Timeout, None);
        }
        Ok(true)
    }

    /// It prints the index and status of a probe that fails, and then `end`, with 0 if that can be trusted.
    fn script(&self, branch: &Branch, probes: &[&Probe]) -> String {
        let output = if branch.is_constant { "\"$d/output\"" } else { "/dev/null" };
        let mut script = format!("echo {} >\"$d/switch\"\n", branch.switch());
        for (index, probe) in probes.iter().enumerate() {
            let seconds = (probe.cpu * f64::from(PATIENCE) + 1.5).floor();
            let start = self.start(probe, &format!("ulimit -S -t {seconds}; "), "");
            let passed = if probe.should_fail { "[ $s != 0 ]" } else { "[ $s = 0 ]" };
            script += &format!(
                "{start} >{output} 2>&1; s=$?\nif [ $s = {OUT_OF_TIME} ] || ! {passed}; then f=$s\n"
            );
            if branch.is_constant {
                script += &format!("grep -Eq '{FORESEEABLE}' {output} && exit 1\n");
            }
            if probe.wall < QUICK {
                script += &format!(
                    "echo {OFF} >\"$d/switch\"; {start} >/dev/null 2>&1; s=$?; {passed} || exit 1\n"
                );
            }
            script += &format!("echo {index} $f; exit 0; fi\n");
        }
        format!("({script}) </dev/null; echo end $?\n")
    }
}
