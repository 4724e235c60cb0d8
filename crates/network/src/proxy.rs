//! An HTTP proxy for one job. It passes encrypted traffic on unread, so programs check certificates as they always do.

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::thread;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{HOST, HeaderValue, PROXY_AUTHENTICATE, PROXY_AUTHORIZATION};
use hyper::{Method, Request, StatusCode, Uri};
use hyper_util::rt::TokioIo;
use tokio::sync::oneshot;

use crate::Host;
use crate::judge::Judge;
use crate::upstream::{Failure, Plain, Upstream, port_of};

type Response = hyper::Response<Either<Incoming, Full<Bytes>>>;

/// Dropping it ends it, with all its connections.
pub(crate) struct Proxy {
    /// It holds a password, as other jobs on this machine may be allowed less.
    pub url: String,
    _end: oneshot::Sender<()>,
}

struct Server {
    judge: Arc<Judge>,
    upstream: Upstream,
    authorization: String,
}

impl Proxy {
    pub fn start(judge: Arc<Judge>, upstream: Upstream) -> io::Result<Self> {
        let mut password = [0; 18];
        getrandom::fill(&mut password).map_err(|error| io::Error::other(error.to_string()))?;
        let login = format!("gatecrew:{}", BASE64_URL_SAFE_NO_PAD.encode(password));
        let authorization = format!("Basic {}", BASE64_STANDARD.encode(&login));
        let server = Arc::new(Server { judge, upstream, authorization });

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{login}@{}", listener.local_addr()?);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.spawn(server.accept(listener));
        let (end, ended) = oneshot::channel();
        thread::Builder::new().spawn(move || runtime.block_on(ended))?;
        Ok(Self { url, _end: end })
    }
}

impl Server {
    async fn accept(self: Arc<Self>, listener: TcpListener) -> io::Result<()> {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(std::time::Duration::from_millis(50)).await;
                continue;
            };
            let _ = stream.set_nodelay(true);
            let server = self.clone();
            let service = hyper::service::service_fn(move |request| server.clone().answer(request));
            let mut http = hyper::server::conn::http1::Builder::new();
            let connection = http.preserve_header_case(true).serve_connection(TokioIo::new(stream), service);
            tokio::spawn(connection.with_upgrades());
        }
    }

    async fn answer(self: Arc<Self>, mut request: Request<Incoming>) -> Result<Response, Infallible> {
        if request.headers_mut().remove(PROXY_AUTHORIZATION).is_none_or(|given| given != *self.authorization)
        {
            let mut response = text(StatusCode::PROXY_AUTHENTICATION_REQUIRED, String::new());
            let challenge = HeaderValue::from_static("Basic realm=\"gatecrew\"");
            response.headers_mut().insert(PROXY_AUTHENTICATE, challenge);
            return Ok(response);
        }
        let is_tunnel = request.method() == Method::CONNECT;
        let uri = request.uri();
        let host = uri.host().filter(|_| is_tunnel || uri.scheme_str() == Some("http"));
        let Some(host) = host.and_then(|name| Host::new(name, Some(port_of(uri)))) else {
            return Ok(text(StatusCode::BAD_REQUEST, "This proxy takes CONNECT, and http URLs.\n".into()));
        };
        let (judge, asked) = (self.judge.clone(), host.clone());
        if !tokio::task::spawn_blocking(move || judge.admits(&asked)).await.unwrap_or(false) {
            return Ok(text(StatusCode::FORBIDDEN, format!("gatecrew's sandbox doesn't allow {host}.\n")));
        }
        let passed = if is_tunnel { self.tunnel(request, &host).await } else { self.pass(request).await };
        Ok(passed.unwrap_or_else(|error| text(StatusCode::BAD_GATEWAY, format!("{host}: {error}\n"))))
    }

    async fn tunnel(&self, request: Request<Incoming>, host: &Host) -> Result<Response, Failure> {
        let mut far = TokioIo::new(self.upstream.connect(&format!("https://{host}").parse()?).await?);
        tokio::spawn(async move {
            let mut near = TokioIo::new(hyper::upgrade::on(request).await.ok()?);
            tokio::io::copy_bidirectional(&mut near, &mut far).await.ok()
        });
        Ok(text(StatusCode::OK, String::new()))
    }

    async fn pass(&self, mut request: Request<Incoming>) -> Result<Response, Failure> {
        let uri = request.uri().clone();
        // Hosts that share an address are told apart by this header, so it must be the one that was judged.
        let authority = uri.authority().and_then(|authority| authority.as_str().rsplit('@').next());
        request.headers_mut().insert(HOST, authority.unwrap_or_default().parse()?);
        request.headers_mut().remove("proxy-connection");
        let stream = match self.upstream.connect_plain(&uri).await? {
            Plain::ToHost(stream) => {
                *request.uri_mut() = uri.path_and_query().cloned().map(Uri::from).unwrap_or_default();
                stream
            }
            Plain::ToProxy(stream, login) => {
                request.headers_mut().extend(login.map(|login| (PROXY_AUTHORIZATION, login)));
                stream
            }
        };
        let mut http = hyper::client::conn::http1::Builder::new();
        let (mut sender, connection) = http.preserve_header_case(true).handshake(stream).await?;
        tokio::spawn(connection);
        Ok(sender.send_request(request).await?.map(Either::Left))
    }
}

fn text(status: StatusCode, text: String) -> Response {
    let mut response = Response::new(Either::Right(text.into()));
    *response.status_mut() = status;
    response
}
