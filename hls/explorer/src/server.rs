//! Serves the explorer to this machine's browser, and to no other page in it.

use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tiny_http::{Header, Method, Request, Response};
use weir_ir::MemoryAttributes;
use weir_runtime::error;

use crate::session::Session;
use crate::worker::{guard, lock};
use crate::{Design, Result, Subject, edit, pages};

const MOST_REQUEST_BYTES: u64 = 64 << 10;
const JSON: &str = "application/json";
const HEADERS: [(&str, &str); 4] = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-store"),
];

pub struct Server {
    http: tiny_http::Server,
    port: u16,
    session: Arc<Mutex<Session>>,
}

/// The body of every POST.
#[derive(Deserialize)]
struct Question {
    /// Of the files, as the page last saw them.
    version: u64,
    #[serde(default)]
    array: String,
    #[serde(default)]
    attributes: MemoryAttributes,
}

struct Reply {
    status: u16,
    content_type: &'static str,
    body: String,
}

impl Server {
    /// Port 0 takes any that is free.
    pub fn new(subject: Subject, port: u16) -> Result<Self> {
        let listen = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            // Connections inherit this. Without it each reply's body waits 40 ms for its head to be acknowledged.
            TcpStream::from(OwnedFd::from(listener.try_clone()?)).set_nodelay(true)?;
            let port = listener.local_addr()?.port();
            Ok((tiny_http::Server::from_listener(listener, None).map_err(io::Error::other)?, port))
        };
        let (http, port) = listen().map_err(|cause: io::Error| {
            error(format!("cannot listen on port {port}: {cause}"))
                .with_help("leave --port out to take any free one")
        })?;
        Ok(Self { http, port, session: Arc::new(Mutex::new(Session::new(subject))) })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/", self.port)
    }

    /// Answers until the process ends. Each request has a thread, so a simulation holds nothing up.
    pub fn serve(&self) {
        for mut request in self.http.incoming_requests() {
            let session = self.session.clone();
            // A request that is dropped, because no thread can start, is answered with an error.
            drop(weir_compiler::threads::builder().spawn(move || {
                let Reply { status, content_type, body } = reply(&session, &mut request);
                let mut response = Response::from_string(body).with_status_code(status);
                for (name, value) in HEADERS.into_iter().chain([("Content-Type", content_type)]) {
                    response.add_header(Header::from_bytes(name, value).expect("the headers are ASCII"));
                }
                // The browser may have stopped waiting.
                drop(request.respond(response));
            }));
        }
    }
}

fn reply(session: &Mutex<Session>, request: &mut Request) -> Reply {
    let plain = |status, text: &str| Reply { status, content_type: "text/plain", body: format!("{text}\n") };
    if !is_from_own_page(request) {
        return plain(403, "weir answers only its own page, at 127.0.0.1 or localhost");
    }
    let path = request.url().split('?').next().unwrap_or_default().to_owned();
    if *request.method() == Method::Get {
        let found = |(content_type, body)| Reply { status: 200, content_type, body };
        return pages::explorer_file(&path).map_or_else(|| plain(404, "there is no such page"), found);
    }
    if *request.method() != Method::Post || header(request, "Content-Type") != Some(JSON) {
        return plain(400, "expected a GET, or a POST of JSON");
    }
    let question = match serde_json::from_reader(request.as_reader().take(MOST_REQUEST_BYTES)) {
        Ok(question) => question,
        Err(cause) => return plain(400, &format!("the request is malformed: {cause}")),
    };
    let body = match guard(|| answer(session, &path, &question)) {
        Ok(answer) => json!({ "answer": answer }),
        Err(refusal) => json!({ "refusal": refusal }),
    };
    Reply { status: 200, content_type: JSON, body: body.to_string() }
}

fn header<'r>(request: &'r Request, name: &'static str) -> Option<&'r str> {
    request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
}

/// The host's name stops a foreign name that resolves to this machine. Its port is free, for tunnels.
fn is_from_own_page(request: &Request) -> bool {
    let Some(host) = header(request, "Host") else { return false };
    let name =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost"].contains(&name)
        && header(request, "Origin").is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
}

fn answer(session: &Mutex<Session>, path: &str, question: &Question) -> Result<serde_json::Value> {
    let Question { version, array, attributes } = question;
    if path == "/api/state" {
        let mut session = lock(session);
        session.follow_edits();
        return Ok(if session.version == *version { json!(null) } else { state(&session) });
    }
    if path == "/api/preview" || path == "/api/write" {
        let mut session = lock(session);
        session.follow_edits();
        if session.version != *version {
            return Err(error("the file has changed since the page last read it; try again"));
        }
        let change = edit::Change::new(&session, array, attributes)?;
        return if path == "/api/write" {
            change.write(&mut session).map(to_json)
        } else {
            Ok(to_json(change.preview()))
        };
    }
    let design: Arc<Design> =
        lock(session).design.clone().ok_or_else(|| error("the file does not compile"))?;
    let array = design.array(array)?;
    match path {
        "/api/plan" => design.evaluate(array, attributes).map(|evaluation| to_json(&*evaluation)),
        "/api/sweep" => design.sweep(array).map(to_json),
        "/api/run" => design.measure(array, attributes).map(to_json),
        _ => Err(error("there is no such request")),
    }
}

fn to_json(answer: impl Serialize) -> serde_json::Value {
    json!(answer)
}

fn state(session: &Session) -> serde_json::Value {
    let (design, target) = (session.design.as_deref(), &session.subject.options.target);
    json!({
        "version": session.version,
        "sources": session.sources(),
        "errors": session.errors,
        "warnings": design.map_or(&[][..], |design| &design.warnings),
        "arrays": design.map_or(&[][..], |design| &design.arrays),
        "job": session.subject.job.as_ref().map(|job| job.display().to_string()),
        "board": target.board.name,
        "clock_mhz": target.clock_mhz,
        "block_ram": target.device.block_ram.name,
        "lut_ram": target.device.lut_ram.name,
    })
}
