//! What reaches the model of the images that are attached.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gatecrew_agents::{Backend, Request, call};
use gatecrew_model_server::{Program, Turn};

use crate::confined::{confine, mechanisms};
use crate::real::{done, rigs};
use crate::{Scratch, scripted};

/// One pixel.
const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";

fn png() -> Vec<u8> {
    BASE64_STANDARD.decode(PNG).unwrap()
}

fn attach(scratch: &Scratch, mut request: Request, files: &[(&str, Vec<u8>)]) -> Request {
    for (name, bytes) in files {
        fs::write(scratch.path(name), bytes).unwrap();
        request.attachments.push(scratch.path(name));
    }
    request
}

#[test]
fn each_program_shows_its_model_an_image_whatever_the_name() {
    for rig in rigs(&[Turn::say("Done.")]) {
        // OpenCode goes by what a model is said to take.
        let config = "home/.config/opencode/opencode.json";
        let takes = r#""m":{"modalities":{"input":["text","image"],"output":["text"]},"#;
        rig.scratch.write(config, &rig.scratch.read(config).replace(r#""m":{"#, takes));
        let temp = rig.scratch.path("temp/a folder");
        fs::create_dir(&temp).unwrap();
        let files = [("my shot, 1.jpg", png()), ("log.png", b"No image".into())];
        let request = attach(&rig.scratch, Request { temp, ..rig.request("Look at this.") }, &files);
        let request = confine(request, mechanisms().next().unwrap());
        // Gemini CLI leaves out an image that a message mentions.
        if rig.program != Program::Gemini {
            assert_eq!(rig.call(request.clone()).ending, done());
        } else {
            let backend = Backend::over_acp("mine", &["gemini".into(), "--acp".into()]);
            assert_eq!(call(&backend, request, &mut |_| {}).ending, done());
        }
        let sent = rig.sent();
        assert!(sent.contains("Look at this.") && sent.contains("image/png"), "{:?}", rig.program);
        assert_eq!(sent.matches(PNG).count(), 1, "{:?}", rig.program);
    }
}

#[test]
fn an_image_that_a_provider_would_refuse_is_left_a_file() {
    let (mut wide, mut heavy) = (png(), png());
    wide[16..20].copy_from_slice(&8001_u32.to_be_bytes());
    heavy.resize(3_750_001, 0);
    let full = heavy[..3_750_000].to_vec();
    for (files, shown) in [
        (vec![("wide", wide), ("heavy", heavy), ("cut", png()[..12].into()), ("empty", vec![])], 0),
        (vec![("small", png()); 21], 20),
        (vec![("full", full); 5], 4),
    ] {
        let scratch = Scratch::new();
        call(
            &scripted("codex", r#"echo "$@""#),
            attach(&scratch, scratch.request("Look"), &files),
            &mut |_| {},
        );
        assert_eq!(scratch.read("log").matches("--image=").count(), shown);
    }
}
