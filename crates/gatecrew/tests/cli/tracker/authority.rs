//! A forge whose certificate is from a company's own authority.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::{assert_refused, project};
use crate::world::TASK;

const CERTIFICATES: &str = r#"
    new() { openssl req -newkey rsa:2048 -nodes -keyout "$1.key" -subj "/CN=$1" -out "$1.pem" $2; }
    echo subjectAltName=IP:127.0.0.1 >names
    new ours -x509 && new other -x509 && new forge &&
    openssl x509 -req -in forge.pem -CA ours.pem -CAkey ours.key -set_serial 1 -extfile names -out signed.pem
"#;

#[test]
fn the_systems_authorities_are_trusted_and_no_others() {
    let (mut world, service) = project("linear", &[], "");
    let made = world.command("sh", &["-c", CERTIFICATES]).current_dir(&world.root).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    let behind = service.data().url.rsplit(':').next().unwrap().to_owned();
    let mut front = world.command("python3", &["-c", include_str!("front.py"), &behind]);
    let mut front =
        front.current_dir(&world.root).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let port = BufReader::new(front.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    world.env.extend([("GITHUB_API_URL".into(), format!("https://127.0.0.1:{port}"))]);

    let roots = |name: &str| [("SSL_CERT_FILE".to_owned(), world.root.join(name).display().to_string())];
    let (other, ours) = (roots("other.pem"), roots("ours.pem"));
    world.env.extend(other);
    assert_refused(&world, &["run", TASK, "--pr"], "UnknownIssuer");
    world.env.extend(ours);
    world.run(&["run", TASK, "--pr"], "passed");
    assert_eq!(service.data().pulls.len(), 1);
    front.wait().unwrap();
}
