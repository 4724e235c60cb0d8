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

const BROKEN: &str = "it can't be read as one; save it again";

pub(crate) struct Image {
    /// A copy with a plain name and the right ending, which is all that some programs go by.
    pub path: PathBuf,
    pub media_type: String,
    bytes: Vec<u8>,
}

impl Image {
    /// Those for this call. A conversation that goes on has seen them. `note` hears of each that can't be shown.
    pub fn all(request: &Request, note: &mut dyn FnMut(String)) -> io::Result<Vec<Self>> {
        let (mut images, mut room) = (Vec::new(), BYTES_IN_ALL);
        for file in request.attachments.iter().filter(|_| request.conversation.is_none()) {
            let bytes = fs::read(file)?;
            let format = match format(&bytes) {
                None => continue,
                Some(Ok(_)) if bytes.len() > BYTES => Err("it is over 3.75 MB; make it smaller"),
                Some(Ok(_)) if bytes.len() > room || images.len() == MOST => {
                    Err("a call takes 20 images, of 15 MB in all; attach fewer")
                }
                Some(format) => format,
            };
            let name = file.file_name().unwrap_or_default().display();
            let tell =
                |why: &&str| note(format!("Agents get {name} as a file and not as an image, since {why}."));
            let Ok(format) = format.inspect_err(tell) else { continue };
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

/// `None` if it is no image. The error says why not every provider would take it.
fn format(bytes: &[u8]) -> Option<Result<&'static str, &'static str>> {
    let format = match imagesize::image_type(bytes) {
        Ok(ImageType::Png) => "png",
        Ok(ImageType::Jpeg) => "jpeg",
        Ok(ImageType::Webp) => "webp",
        _ if bytes.starts_with(b"\x89PNG") => return Some(Err(BROKEN)),
        _ if bytes.starts_with(b"GIF8") => return Some(Err("it is a GIF; save it as PNG")),
        _ => return None,
    };
    Some(match imagesize::blob_size(bytes).map(|size| [size.width, size.height]) {
        Ok(sides) if sides.iter().any(|side| *side > PIXELS_A_SIDE) => {
            Err("it is over 8000 pixels on a side; make it smaller")
        }
        Ok(sides) if !sides.contains(&0) => Ok(format),
        _ => Err(BROKEN),
    })
}
