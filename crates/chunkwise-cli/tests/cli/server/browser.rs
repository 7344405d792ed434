//! Headless Chromium, through WebDriver.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::Client;
use crate::world::{Running, World, eventually};

pub const ENTER: &str = "\u{e007}";
const TAB: &str = "\u{e004}";

pub struct Browser {
    session: Client,
    _driver: Running,
}

impl Browser {
    /// Its downloads go to the world's folder.
    pub fn start(world: &World) -> Option<Self> {
        if !super::has("chromedriver", "CHUNKWISE_REQUIRE_CHROMIUM") {
            return None;
        }
        let log = File::create(world.path("chromedriver.log")).unwrap();
        let driver = Running::of(Command::new("chromedriver").arg("--port=0").stdout(log));
        let port = || {
            Some(
                world
                    .read("chromedriver.log")
                    .split_once("successfully on port ")?
                    .1
                    .split_once('.')?
                    .0
                    .to_owned(),
            )
        };
        eventually(|| port().is_some());
        let driver_url = Client::new(format!("http://127.0.0.1:{}", port()?));
        // Over a pipe, so that it ends with its driver. It can look up no name.
        let arguments = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--remote-debugging-pipe",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        let options =
            json!({ "args": arguments, "prefs": { "download.default_directory": world.path("") } });
        let wanted = json!({ "goog:chromeOptions": options, "goog:loggingPrefs": { "browser": "ALL" }, "timeouts": { "implicit": 30_000 } });
        let session = driver_url
            .post("/session", json!({ "capabilities": { "alwaysMatch": wanted } }))
            .expect(200);
        let url = format!(
            "{}/session/{}",
            driver_url.url,
            session["value"]["sessionId"].as_str().unwrap()
        );
        let browser = Self { session: Client::new(url), _driver: driver };
        browser.emulate(1280, 800, "light");
        Some(browser)
    }

    #[track_caller]
    fn call(&self, command: &str, body: Value) -> Value {
        self.session.post(command, body).expect(200)["value"].take()
    }

    fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.call("/goog/cdp/execute", json!({ "cmd": command, "params": parameters }))
    }

    fn emulate(&self, width: u64, height: u64, scheme: &str) {
        let screen =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", screen);
        self.devtools(
            "Emulation.setEmulatedMedia",
            json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
        );
    }

    pub fn open(&self, url: &str) {
        self.call("/url", json!({ "url": url }));
    }

    /// The value of a JavaScript expression, which is null while a page is being left.
    pub fn evaluate(&self, expression: &str) -> Value {
        let reply = self
            .session
            .post("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }));
        if reply.status == 200 { reply.expect(200)["value"].take() } else { Value::Null }
    }

    /// Waits until the element that `selector` finds shows all of `words`.
    #[track_caller]
    pub fn sees(&self, selector: &str, words: &[&str]) {
        let mut shown = Value::Null;
        eventually(|| {
            let text = self.evaluate(&format!("document.readyState == 'complete' && document.querySelector({selector:?})?.innerText"));
            if text != shown {
                println!("{selector}: {text}");
            }
            shown = text;
            shown.as_str().is_some_and(|text| words.iter().all(|word| text.contains(word)))
        });
    }

    pub fn press(&self, keys: &str) {
        let strokes = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })));
        self.call("/actions", json!({ "actions": [{ "type": "key", "id": "keyboard", "actions": Value::from_iter(strokes) }] }));
    }

    /// Presses Tab until the element that `selector` finds has the focus.
    #[track_caller]
    pub fn tab_to(&self, selector: &str) -> &Self {
        let is_there =
            || self.evaluate(&format!("document.activeElement.matches({selector:?})")) == true;
        assert!(
            (0..80).any(|_| is_there() || {
                self.press(TAB);
                false
            }),
            "Tab does not reach {selector}"
        );
        self
    }

    pub fn choose_file(&self, selector: &str, file: &Path) {
        let found = self.call("/element", json!({ "using": "css selector", "value": selector }));
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.call(&format!("/element/{id}/value"), json!({ "text": file }));
    }

    /// Checks the page on a dark phone and a light desk, and saves both where `CHUNKWISE_SCREENSHOTS` says.
    #[track_caller]
    pub fn inspect(&self, name: &str) {
        let backgrounds = [(375, "dark"), (1280, "light")].map(|(width, scheme)| {
            self.emulate(width, 600, scheme);
            assert!(
                self.evaluate("document.documentElement.scrollWidth").as_u64().unwrap() <= width,
                "{name} is too wide"
            );
            if let Some(folder) = std::env::var_os("CHUNKWISE_SCREENSHOTS") {
                self.emulate(
                    width,
                    self.evaluate("document.documentElement.scrollHeight").as_u64().unwrap(),
                    scheme,
                );
                let picture = self.devtools("Page.captureScreenshot", json!({}));
                let picture = STANDARD.decode(picture["data"].as_str().unwrap()).unwrap();
                std::fs::write(Path::new(&folder).join(format!("{name}-{scheme}.png")), picture)
                    .unwrap();
            }
            self.evaluate("getComputedStyle(document.body).backgroundColor")
        });
        assert_ne!(backgrounds[0], backgrounds[1]);
        // A request to another host would be among them, as a breach of the page's policy.
        let complaints = self.call("/se/log", json!({ "type": "browser" }));
        let is_own = |entry: &&Value| entry["level"] == "SEVERE" && entry["source"] != "network";
        assert_eq!(complaints.as_array().unwrap().iter().find(is_own), None);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.session.try_send("DELETE", "", "");
    }
}
