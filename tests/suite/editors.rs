//! The language server, as an editor talks to it.

use std::io::BufReader;
use std::process::{Child, ChildStdout};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::support::Folder;

struct Editor {
    folder: Folder,
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Editor {
    fn start() -> Self {
        let folder = Folder::new();
        let mut server = folder.spawn(&["lsp"]);
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Self { folder, server, replies };
        let answer = editor.request("initialize", json!({"capabilities": {}}));
        assert_eq!(answer["result"]["capabilities"]["hoverProvider"], true);
        editor.notify("initialized", json!({}));
        editor
    }

    fn uri(&self, name: &str) -> String {
        let path = self.folder.path("").canonicalize().unwrap().join(name);
        format!("file://{}", path.display()).replace(' ', "%20")
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params).into());
    }

    /// Skips messages until one passes a test.
    fn wait(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = json!(Message::read(&mut self.replies).unwrap().unwrap());
            if is_wanted(&message) {
                return message;
            }
        }
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(Request::new(1.into(), method.into(), params).into());
        self.wait(|message| message["id"] == 1)
    }

    fn open(&mut self, name: &str, text: &str) {
        let document =
            json!({"uri": self.uri(name), "languageId": "wfst", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    /// Waits for the next errors of a file, and gives each as its start and its message.
    fn errors(&mut self, name: &str) -> Vec<String> {
        let uri = self.uri(name);
        let message = self.wait(|message| message["params"]["uri"] == *uri);
        let show = |error: &Value| {
            let start = &error["range"]["start"];
            format!(
                "{}:{} {}",
                start["line"],
                start["character"],
                error["message"].as_str().unwrap()
            )
        };
        message["params"]["diagnostics"].as_array().unwrap().iter().map(show).collect()
    }

    /// Opens a text, and asks about the place that a `¦` marks.
    fn ask(&mut self, question: &str, text: &str) -> Value {
        let (before, after) = text.split_once('¦').unwrap();
        self.open("main.wfst", &format!("{before}{after}"));
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({"line": before.matches('\n').count(), "character": column});
        let params = json!({"textDocument": {"uri": self.uri("main.wfst")}, "position": position});
        self.request(&format!("textDocument/{question}"), params)["result"].take()
    }

    fn labels(&mut self, text: &str) -> Vec<String> {
        let items = self.ask("completion", text)["items"].as_array().cloned().unwrap_or_default();
        items.iter().map(|item| item["label"].as_str().unwrap().into()).collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

#[cfg(unix)]
#[test]
fn errors_follow_unsaved_text_and_nothing_runs() {
    let mut editor = Editor::start();
    editor.folder.write("my lib.wfst", "let saved = 1\n");
    editor.open(
        "main.wfst",
        "import \"my lib.wfst\"\r\nsave(\"a\", \"a.att\")\r\nprint \"𝒜\", typed\r\n",
    );
    assert!(editor.errors("main.wfst")[0].starts_with("2:12 unknown name `typed`\nHelp: "));
    assert!(!editor.folder.path("a.att").exists());

    editor.open("my lib.wfst", "let typed = 1\nlet x = missing\n");
    let errors = editor.errors("main.wfst");
    assert!(errors.len() == 1 && errors[0].starts_with("0:7 "), "{errors:?}");
    assert!(errors[0].contains("my lib.wfst:2: unknown name `missing`"), "{errors:?}");

    let document = json!({"uri": editor.uri("my lib.wfst"), "version": 2});
    let change = json!({"textDocument": document, "contentChanges": [{"text": "let typed = 1"}]});
    editor.notify("textDocument/didChange", change);
    assert_eq!(editor.errors("main.wfst"), [""; 0]);

    editor.notify("textDocument/didClose", json!({"textDocument": document}));
    assert_eq!(editor.errors("main.wfst").len(), 1);
}

#[cfg(unix)]
#[test]
fn names_lead_to_their_definitions_and_their_help() {
    let mut editor = Editor::start();
    editor.folder.write("my lib.wfst", "\n## Twice as much.\nlet double(x) = 2 · x\n");
    let start = |place: &Value| place["range"]["start"].to_string();

    let imported = "import \"my lib.wfst\" as lib\nprint lib::dou¦ble(1)";
    let place = editor.ask("definition", imported);
    assert_eq!(place["uri"], *editor.uri("my lib.wfst"));
    assert_eq!(start(&place), r#"{"character":4,"line":2}"#);
    assert_eq!(
        editor.ask("hover", imported)["contents"]["value"],
        "```wfst\ndouble(x)\n```\nTwice as much."
    );

    for (text, wanted) in [
        ("let x = 1\nlet f(x) = x¦ + 1", r#"{"character":6,"line":1}"#),
        ("let x = 1\nlet x = ¦x + 1", r#"{"character":4,"line":0}"#),
        ("let x = 1\nlet x = 2\nprint x¦ +", r#"{"character":4,"line":1}"#),
        ("print [n¦ for n in 1..3]", r#"{"character":13,"line":0}"#),
    ] {
        assert_eq!(start(&editor.ask("definition", text)), wanted, "{text}");
    }
    for (text, part) in
        [("spec¦trum(2)", "spectrum("), ("Σ ¦∘ Σ", "composition"), ("¦rewrite {}", "rules")]
    {
        assert!(editor.ask("hover", text).to_string().contains(part), "{text}");
    }
    assert_eq!(editor.ask("hover", "print \"spec¦trum\""), Value::Null);
}

#[test]
fn half_typed_text_is_completed() {
    let mut editor = Editor::start();
    assert_eq!(editor.labels("let zebra = 1\nlet f(zero) = (ze¦\nlet zeal = 2"), ["zebra", "zero"]);
    assert_eq!(editor.labels("semiring trop¦"), ["tropical"]);
    assert_eq!(editor.labels("print \"spec¦"), [""; 0]);
    assert_eq!(editor.labels("# spec¦"), [""; 0]);
    let edit = editor.ask("completion", "Σ \\cir¦")["items"][0]["textEdit"].take();
    assert_eq!((&edit["newText"], &edit["range"]["start"]["character"]), (&json!("∘"), &json!(2)));

    for (text, active) in [("f(¦", 0), ("f([1, 2], (3¦", 1), ("f(len(\"a\"), c = ¦", 2)] {
        let help =
            editor.ask("signatureHelp", &format!("let f(a, λ = 1, c = 2) = a\nprint {text}"));
        assert_eq!(help["activeParameter"], active, "{text}");
        assert_eq!(help["signatures"][0]["label"], "f(a, λ = 1, c = 2)");
        assert_eq!(help["signatures"][0]["parameters"][2]["label"], json!([12, 17]));
    }
}

#[test]
fn no_position_and_no_message_stops_the_server() {
    let mut editor = Editor::start();
    let text = "let e\u{301}𝒜 = f(\\ \"a\n\u{FEFF}x::y::(,\r\0";
    for text in [text, text.trim_end_matches('\0')] {
        for (at, _) in text.char_indices() {
            for question in ["hover", "completion", "signatureHelp", "definition"] {
                editor.ask(question, &format!("{}¦{}", &text[..at], &text[at..]));
            }
        }
    }
    editor.notify("textDocument/didOpen", json!({}));
    assert_eq!(editor.request("textDocument/hover", json!({}))["error"]["code"], -32602);
    assert_eq!(editor.request("unknown", json!({}))["error"]["code"], -32601);
    editor.request("shutdown", Value::Null);
    editor.notify("exit", Value::Null);
    assert!(editor.server.wait().unwrap().success());
}
