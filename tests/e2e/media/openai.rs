//! The example `openai-media`, against a stand-in for its service.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::speech;
use crate::support::site::{Site, respond};
use crate::support::{Scratch, assert_has, example};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";

fn installed(site: &Site) -> Scratch {
    let scratch = Scratch::new();
    scratch.install(example("openai-media"), json!({}));
    for (key, value) in [
        ("baseUrl", &*site.url("/v1/")),
        ("apiKey", "the-key"),
        ("imageModel", "painter"),
        ("speechModel", "speaker"),
    ] {
        scratch.run(&["settings", "openai-media", "set", key, value]).succeeds();
    }
    scratch
}

fn saved(job: &Value, index: usize) -> Vec<u8> {
    fs::read(job["artifacts"][index]["saved_to"].as_str().unwrap()).unwrap()
}

#[test]
fn it_draws_edits_and_speaks_with_the_key_that_the_host_adds() {
    let site = Site::answering(|request, out| match request.target() {
        "/v1/audio/speech" => respond(out, 200, &["content-type: audio/wav"], vec![7; 3 << 20]),
        _ => {
            let image = json!({"b64_json": BASE64_STANDARD.encode(PNG)});
            respond(
                out,
                200,
                &[],
                json!({"data": [image, image], "usage": {"total_tokens": 9}}).to_string(),
            )
        }
    });
    let scratch = installed(&site);
    let request = json!({"kind": "image", "prompt": "A pear", "count": 2, "format": "JPG", "options": {"quality": "low"}});
    let job = scratch.generate(request, "").succeeds().json();
    let sent = site.last_request();
    assert_eq!(
        (sent.target(), sent.header("authorization")),
        ("/v1/images/generations", vec!["Bearer the-key"])
    );
    let expected = json!({"model": "painter", "prompt": "A pear", "n": 2, "output_format": "jpeg", "quality": "low"});
    assert_eq!(serde_json::from_slice::<Value>(&sent.body).unwrap(), expected);
    assert_eq!(
        (saved(&job, 1), &job["artifacts"][1]["mime"], &job["usage"]["total_tokens"]),
        (PNG.into(), &json!("image/png"), &json!(9))
    );

    scratch.write("mask.png", PNG);
    let images = json!([{"file_id": job["artifacts"][0]["file_id"]}]);
    scratch.generate(json!({"kind": "image", "prompt": "Riper", "images": images, "mask": {"path": "mask.png"}}), "").succeeds();
    let form = String::from_utf8_lossy(&site.last_request().body).into_owned();
    for part in [
        "name=\"prompt\"\r\n\r\nRiper\r\n",
        "name=\"image\"; filename=\"input.png\"\r\nContent-Type: image/png",
        "name=\"mask\"",
    ] {
        assert_has(&form, part);
    }
    assert!(saved(&scratch.generate(speech("Hi"), "").succeeds().json(), 0) == vec![7; 3 << 20]);
    scratch.media("voices speech").succeeds().says("alloy");
    assert_eq!(site.requests().len(), 3);
}

#[test]
fn it_says_whether_a_failed_request_may_have_been_paid_for() {
    let site = Site::answering(|request, out| {
        let body: Value = serde_json::from_slice(&request.body).unwrap();
        match body["input"].as_str().unwrap().parse() {
            Ok(status) => respond(out, status, &["content-type: text/html"], "No, the-key"),
            Err(_) => Err(std::io::ErrorKind::ConnectionReset.into()),
        }
    });
    let scratch = installed(&site);
    for (text, submission) in
        [("429", "rejected"), ("502", "unknown"), ("200", "accepted"), ("hang up", "unknown")]
    {
        let job = scratch.generate(speech(text), "").fails().never_says("the-key").json();
        assert_eq!(job["error"]["submission"], submission, "{job}");
    }
    assert_eq!(site.requests().len(), 4);
}

#[test]
fn a_link_to_another_origin_is_fetched_once_that_is_granted_and_gets_no_key() {
    let pictures = Site::answering(|_, out| respond(out, 200, &[], PNG));
    let answer = json!({"data": [{"url": pictures.url("/a.png")}]}).to_string();
    let site = Site::answering(move |_, out| respond(out, 200, &[], &answer));
    let scratch = installed(&site);
    let job = scratch
        .generate(json!({"kind": "image", "prompt": "A pear"}), "--background")
        .succeeds()
        .json();
    crate::support::wait_until("a refusal", || {
        scratch.run(&["audit", "--refused"]).stdout.contains(&pictures.origin)
    });
    assert!(pictures.requests().is_empty());
    scratch.run(&["grant", "openai-media", "--origin", &pictures.origin]).succeeds();
    assert_eq!(saved(&scratch.with_job("resume", &job).succeeds().json(), 0), PNG);
    assert!(pictures.last_request().header("authorization").is_empty());
    assert_eq!(site.requests().len(), 1);
}
