//! Takes requests on loopback, and lets through those that the guard admits.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use gatecrew_error::{Error, Kind, Result};
use gatecrew_journal::Home;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};

use crate::guard::Guard;
use crate::reply::{self, Reply};
use crate::routes::{Asked, Routes};
use crate::secret::secret;

pub struct Server {
    listener: TcpListener,
    site: Arc<Site>,
}

struct Site {
    guard: Guard,
    routes: Routes,
}

impl Server {
    /// Port 0 is any free one. `checkout` is the top of the one that the person is in, if any. `repository` is the id
    /// of the one whose runs are listed, or `None` for all.
    pub fn bind(home: &Home, checkout: Option<&Path>, repository: Option<String>, port: u16) -> Result<Self> {
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|listener| {
            listener.set_nonblocking(true)?;
            Ok((listener.local_addr()?.port(), listener))
        });
        let (port, listener) = bound.map_err(|error| {
            Error::usage(format!("port {port} can't be used: {error}"))
                .hint("leave out --port to get a free one")
        })?;
        let site = Site {
            guard: Guard { port, token: secret()? },
            routes: Routes::new(home, checkout, repository)?,
        };
        Ok(Self { listener, site: Arc::new(site) })
    }

    /// Whoever has it can steer the person's runs.
    pub fn url(&self) -> String {
        self.site.guard.url()
    }

    /// Returns only if the server can't start.
    pub fn serve(self) -> Error {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let Err(error) = runtime.and_then(|runtime| runtime.block_on(self.accept()));
        Error::machine(format!("the server has stopped: {error}"))
    }

    async fn accept(self) -> std::io::Result<Infallible> {
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // The process may have no descriptor left for now.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            let _ = stream.set_nodelay(true);
            let site = self.site.clone();
            let service = service_fn(move |request| {
                let site = site.clone();
                async {
                    Ok::<_, Infallible>(site.answer(request).await.unwrap_or_else(|error| refused(&error)))
                }
            });
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new()).title_case_headers(true);
            tokio::spawn(http.serve_connection(TokioIo::new(stream), service));
        }
    }
}

impl Site {
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Reply> {
        let (head, body) = request.into_parts();
        let query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
        let query: HashMap<String, String> = query.into_owned().collect();
        let path = head.uri.path().to_owned();
        if !self.guard.admits(&head.headers, query.get("token").map_or("", String::as_str)) {
            return reply::turned_away(path == "/");
        }
        let most_mib = Routes::most_mib(&path);
        let Some(body) = read(body, most_mib << 20).await? else {
            return Ok(reply::refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                &format!("The request is over {most_mib} MiB."),
            ));
        };
        let asked = Asked { method: head.method, path, query, body };
        tokio::task::spawn_blocking(move || self.routes.answer(&asked)).await.map_err(Error::bug)?
    }
}

/// `None` if it is longer. It is read to its end all the same, or the sender wouldn't hear why it is refused.
async fn read(mut body: Incoming, most: usize) -> Result<Option<Vec<u8>>> {
    let mut whole = Some(Vec::new());
    while let Some(frame) = body.frame().await {
        let data =
            frame.map_err(|_| Error::usage("The request was cut short."))?.into_data().unwrap_or_default();
        whole.take_if(|whole| whole.len() + data.len() > most);
        whole.iter_mut().for_each(|whole| whole.extend_from_slice(&data));
    }
    Ok(whole)
}

fn refused(error: &Error) -> Reply {
    let status =
        if error.kind == Kind::Usage { StatusCode::BAD_REQUEST } else { StatusCode::INTERNAL_SERVER_ERROR };
    reply::refusal(status, &error.to_string())
}
