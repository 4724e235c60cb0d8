//! Runs a command in the current folder under the default policy, to try a tool against the sandbox:
//! `confine STATE_FOLDER PROGRAM [ARGUMENT…]`.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use gatecrew_process::{Capture, Confinement, Exit, Job, Layers, denied, detect, policy, run};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut args = std::env::args_os().skip(1);
    let (Some(state), Some(program)) = (args.next().map(PathBuf::from), args.next()) else {
        return Err("usage: confine STATE_FOLDER PROGRAM [ARGUMENT…]".into());
    };
    let (home, cwd) = (std::env::home_dir().ok_or("HOME is not set")?, std::env::current_dir()?);
    let temp = state.join("tmp");
    std::fs::create_dir_all(&temp)?;

    let mut env = policy::Variables::part(&Vec::from_iter(std::env::vars_os()), &[]).open;
    let mechanism = detect()?;
    let caches =
        policy::caches(&home, &env, &state.join("cache"), mechanism, &|name| cwd.join(name).exists());
    let confinement = Confinement {
        writable: [caches.writable, vec![cwd.clone(), temp.clone()]].concat(),
        layered: caches.layered,
        packages: caches.packages,
        layers: Some(Layers::new(state.join("layers"))),
        hidden: [policy::credential_stores(&home, &env), vec![state]].concat(),
        ..Confinement::new(mechanism)
    };
    env.extend(caches.env);
    env.push(("TMPDIR".into(), temp.into()));

    let job =
        Job { args: args.collect(), env, confinement: Some(confinement.clone()), ..Job::new(program, cwd) };
    let mut output = Capture::new(1 << 16, 1 << 16);
    let exit = run(job, &mut output)?;
    print!("{}", output.text());
    for denial in denied(&output.text(), &confinement) {
        eprintln!("{denial}");
    }
    Ok(if exit == Exit::Code(0) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
