//! What a user waits for, and the disk that it takes, on the real projects that `--project` names.

use std::fs;
use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::measure::medians;
use crate::project::{GRAPH, Project, Task};
use crate::table::{Figure, Row};
use crate::{Bench, Result};

const TASKS: usize = 8;
/// Kinds of source file, each with the start of a comment.
const COMMENTS: [(&str, &str); 5] =
    [(".rs", "//"), (".ts", "//"), (".js", "//"), (".go", "//"), (".py", "#")];

/// What the project costs without gatecrew.
struct ByHand {
    /// Seconds to set it up and test it from nothing, and to test it after an edit.
    cold: f64,
    warm: f64,
    checkout: Figure,
}

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for source in &bench.projects {
        let (name, mut project) =
            (source.file_name().unwrap_or_default().display(), Project::cloned(bench, source)?);
        let by_hand = by_hand(&project)?;
        rows.extend(rows_of(&project, &by_hand)?.into_iter().map(|row| row.about(&name.to_string())));
        if bench.landlock {
            project.time(&["gc"])?;
            project.shell("rm -r ../state ../agent/ended-* ../agent/measured ../agent/trees; git branch -D gatecrew/fan-out")?;
            project.uses_landlock = true;
            rows.extend(
                rows_of(&project, &by_hand)?.into_iter().map(|row| row.about(&format!("{name}, Landlock"))),
            );
        }
    }
    Ok(rows)
}

fn by_hand(project: &Project) -> Result<ByHand> {
    let script = format!("{}\nsh ../agent/test", configure(project)?);
    // Another clone fills the user's own download caches. In this one, a tool such as Jest would find its own work again.
    project.shell(&format!("git clone -q . ../other; cd ../other\n{script}\nrm -rf ../other"))?;
    let (cold, checkout) = (project.shell(&script)?.seconds, Figure::Mebibytes(disk(project)?.0));
    let [warm] = medians(3, [&|| project.shell("sh ../agent/edit; sh ../agent/test")])?;
    project.shell("git checkout -q .")?;
    Ok(ByHand { cold, warm: warm.seconds, checkout })
}

fn rows_of(project: &Project, &ByHand { cold, warm, checkout }: &ByHand) -> Result<Vec<Row>> {
    project.write("agent/thinking", &format!("{cold:.2}"))?;
    let (first, least) = (project.build()?, Figure::Seconds(2.0 * cold + 3.0 * warm));
    let mut rows =
        vec![Row::new("a first run", first, "thinking, and three warm test runs", least).at_most(1.15)];
    for part in ["author", "reviewer"] {
        let mark = |mark: &str| project.path(&format!("agent/{mark}-{part}")).metadata()?.modified();
        let seconds = mark("ended")?.duration_since(mark("began")?)?.as_secs_f64();
        let most = (100.0 * f64::max(1.5, 1.0 + 1.0 / warm)).floor() / 100.0;
        let what = format!("the {part}'s first test run");
        rows.push(Row::new(&what, Figure::Seconds(seconds), "yours", Figure::Seconds(warm)).at_most(most));
    }
    // The targets are for where there are overlays or clones.
    let disk_row = |what, figure, most| {
        let row = Row::new(what, figure, "the built checkout", checkout);
        if project.uses_landlock { row } else { row.at_most(most) }
    };
    rows.push(disk_row("disk after that run", Figure::Mebibytes(disk(project)?.1), 1.5));

    project.write("agent/thinking", "0")?;
    let before = base_checks(project)?;
    project.build()?;
    let again = Figure::Count(base_checks(project)? - before);
    rows.push(
        Row::new("checks of the base in a second run", again, "in the first", Figure::Count(before))
            .at_most(0.0),
    );
    rows.push(disk_row("disk for eight parallel tasks", parallel_disk(project)?, 2.5));
    Ok(rows)
}

/// Keeps the detected setup and the check `test`, and adds one that notes each tree. Returns the setup.
fn configure(project: &Project) -> Result<String> {
    let agent = project.path("agent");
    project.write_program("agent/agent", include_str!("../thinker.sh"))?;
    let backend = format!(
        "backend = 'scripted'\n[backends.scripted]\ncommand = [{}]\n[sandbox]\nwritable = [{}]\n",
        json!(agent.join("agent")),
        json!(agent)
    );
    project.write("repo/.gatecrew/config.toml", &backend)?;
    let plan: Value =
        serde_json::from_str(&output(&mut project.gatecrew(&["run", "Look", "--dry-run", "--json"]))?)?;
    let checks = plan["checks"].as_array().into_iter().flatten();
    let test = checks.filter(|check| check["name"] == "test").find_map(|check| check["run"].as_str());
    let test = test.ok_or("gatecrew detects no check named test")?;
    let count = format!("git rev-parse HEAD^{{tree}} >>{}", json!(agent.join("trees")));
    let checks = format!("[checks]\ncount = {}\ntest = {}\n", json!(count), json!(test));
    project.write("repo/.gatecrew/config.toml", &(backend + &checks))?;
    project.write("repo/.gatecrew/workflows/graph.yaml", GRAPH)?;
    project.write("agent/test", test)?;
    project.write("agent/edit", &edit(project)?)?;
    project.commit()?;
    Ok(plan["setup"].as_str().unwrap_or(":").to_owned())
}

/// A command that adds a comment to the largest source file that is no test.
fn edit(project: &Project) -> Result<String> {
    let files = output(project.command("git").arg("ls-files"))?;
    let is_other = |file: &str| {
        ["test", "spec", "bench", "example", "doc", ".d.ts"].iter().any(|word| file.contains(word))
    };
    let sources = files.lines().filter(|file| !is_other(file)).filter_map(|file| {
        let (_, comment) = COMMENTS.iter().find(|(ending, _)| file.ends_with(ending))?;
        Some((project.path("repo").join(file).metadata().ok()?.len(), file, comment))
    });
    let (_, file, comment) = sources.max().ok_or("the project has no source file of a known kind")?;
    Ok(format!("echo '{comment} A note.' >>{}", json!(file)))
}

fn base_checks(project: &Project) -> Result<usize> {
    let base = output(project.command("git").args(["rev-parse", "HEAD^{tree}"]))?;
    Ok(fs::read_to_string(project.path("agent/trees"))?.matches(&base).count())
}

/// The most at any time, starting with no workspace. No task ends before each has run the tests.
fn parallel_disk(project: &Project) -> Result<Figure> {
    project.time(&["gc"])?;
    let tasks: Vec<Task> = (0..TASKS).map(|number| Task::new(number, 0)).collect();
    let has_tested = |task: &Task| project.path(&format!("agent/ended-{}", task.id)).exists();
    thread::scope(|scope| {
        let run = scope.spawn(|| project.graph(&tasks, TASKS).map_err(|error| error.to_string()));
        let mut most = 0.0;
        while !run.is_finished() {
            thread::sleep(Duration::from_secs(2));
            if tasks.iter().all(has_tested) {
                most = disk(project)?.1.max(most);
                project.write("agent/measured", "")?;
            }
        }
        run.join().expect("it doesn't panic")?;
        Ok(Figure::Mebibytes(most))
    })
}

/// The mebibytes that the checkout takes up, and what gatecrew's state adds. A file that both have counts once.
fn disk(project: &Project) -> Result<(f64, f64)> {
    fs::create_dir_all(project.path("state"))?;
    let said = output(Command::new("du").arg("-sk").args(["repo", "state"].map(|name| project.path(name))))?;
    let mut sizes = said.lines().filter_map(|line| line.split_whitespace().next()?.parse::<f64>().ok());
    let mut next = || sizes.next().map(|kibibytes| kibibytes / 1024.0).ok_or("du gave no size");
    Ok((next()?, next()?))
}

fn output(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8(command.output()?.stdout)?)
}
