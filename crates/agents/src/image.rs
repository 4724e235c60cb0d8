//! The attachments that a model can be shown as images.

use std::path::PathBuf;
use std::{fs, io};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use imagesize::ImageType;

use crate::{Request, state};

// A provider refuses the whole request for one image past its limits. These are within the strictest.
const MOST: usize = 20;
const BYTES: usize = 3_750_000;
const BYTES_IN_ALL: usize = 15_000_000;
const PIXELS_A_SIDE: usize = 8000;

pub(crate) struct Image {
    /// A copy with a plain name and the right ending, which is all that some programs go by.
    pub path: PathBuf,
    pub media_type: String,
    bytes: Vec<u8>,
}

impl Image {
    /// Those for this call. A conversation that goes on has seen them.
    pub fn all(request: &Request) -> io::Result<Vec<Self>> {
        let (mut images, mut room) = (Vec::new(), BYTES_IN_ALL);
        for file in request.attachments.iter().filter(|_| request.conversation.is_none()) {
            let bytes = fs::read(file)?;
            let fits = bytes.len() <= BYTES.min(room) && images.len() < MOST;
            let Some(format) = format(&bytes).filter(|_| fits) else { continue };
            let path = request.temp.join(format!("gatecrew-image-{}.{format}", images.len() + 1));
            state::replace(&path, &bytes)?;
            room -= bytes.len();
            images.push(Self { path, media_type: format!("image/{format}"), bytes });
        }
        Ok(images)
    }

    pub fn base64(&self) -> String {
        BASE64_STANDARD.encode(&self.bytes)
    }
}

/// If it is one that every provider takes.
fn format(bytes: &[u8]) -> Option<&'static str> {
    let size = imagesize::blob_size(bytes).ok()?;
    let fits = [size.width, size.height].iter().all(|side| (1..=PIXELS_A_SIDE).contains(side));
    match imagesize::image_type(bytes).ok().filter(|_| fits)? {
        ImageType::Png => Some("png"),
        ImageType::Jpeg => Some("jpeg"),
        ImageType::Webp => Some("webp"),
        _ => None,
    }
}
