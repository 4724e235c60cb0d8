//! Times gatecrew's features, each beside a baseline or a peer in the same run, and prints a Markdown table.

mod cases;
mod measure;
mod mutators;
mod peers;
mod project;
mod table;

use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use crate::peers::Peers;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
#[command(about)]
struct Args {
    /// The cases to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(cases::ALL.iter().map(|(name, _)| *name)))]
    cases: Vec<String>,
    /// Also time takt and ralphy, which npm installs into target/peers
    #[arg(long)]
    peers: bool,
    /// A git repository for the case `projects`, which clones, builds and tests it. Repeat it for more
    #[arg(long, value_name = "FOLDER")]
    project: Vec<PathBuf>,
    /// Repeat the case `projects` under Landlock, which has no overlays
    #[arg(long)]
    landlock: bool,
    /// A source folder or file in a git repository, for the case `mutants`. Repeat it for more
    #[arg(long, value_name = "PATH")]
    mutate: Vec<PathBuf>,
    /// Take the other mutation testers' times and findings from the last run on the same commit
    #[arg(long)]
    reuse: bool,
    /// A line on which a peer's surviving mutants change nothing, so that they are no gap. Repeat it for more
    #[arg(long, value_name = "FILE:LINE")]
    equivalent: Vec<String>,
    /// Time this gatecrew, instead of building one
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Make the scratch projects here and leave them, for profiling
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

/// What every case is given.
struct Bench {
    binary: PathBuf,
    peers: Option<Peers>,
    keep: Option<PathBuf>,
    projects: Vec<PathBuf>,
    landlock: bool,
    mutate: Vec<PathBuf>,
    /// Where the other mutation testers' findings are kept.
    findings: PathBuf,
    reuse: bool,
    equivalent: Vec<String>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    let bench = Bench {
        binary: args.binary.map_or_else(|| build(&source), |binary| Ok(binary.canonicalize()?))?,
        peers: args.peers.then(|| Peers::install(&source.join("target/peers"))).transpose()?,
        keep: args.keep,
        mutate: args.mutate.iter().map(|path| path.canonicalize()).collect::<std::io::Result<_>>()?,
        findings: source.join("target/peers/findings"),
        landlock: args.landlock,
        reuse: args.reuse,
        equivalent: args.equivalent,
        projects: args.project.iter().map(|folder| folder.canonicalize()).collect::<std::io::Result<_>>()?,
    };
    println!("{}", table::HEADER);
    for (name, case) in cases::ALL {
        if args.cases.is_empty() || args.cases.iter().any(|wanted| wanted == name) {
            case(&bench)?.iter().for_each(|row| println!("| `{name}` {row}"));
        }
    }
    Ok(())
}

fn build(source: &Path) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--package", "gatecrew", "--target-dir", "target"]).current_dir(source);
    if !cargo.status()?.success() {
        return Err("gatecrew didn't build".into());
    }
    Ok(source.join("target/release/gatecrew"))
}
