//! Links, devices and redirections as the output of a command.

#![cfg(unix)]

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Folder, finish};

#[test]
fn streams_are_written_and_never_replaced() {
    let folder = Folder::new();
    folder.write("a.txt", "aab\n");
    assert_eq!(folder.run(&["gram", "spectrum(1)", "a.txt", "-o", "/dev/stdout"]), "5\n");
    assert_eq!(folder.run(&["gram", "spectrum(1)", "a.txt", "-o", "/dev/null"]), "");

    assert_eq!(folder.run(&["compile", "spectrum(1)", "-o", "/dev/null"]), "");

    let mut log = File::create(folder.path("log")).unwrap();
    log.write_all(b"before\n").unwrap();
    let mut command = folder.command(&["gram", "spectrum(1)", "a.txt", "-o", "/dev/fd/1"]);
    assert_eq!(finish(command.stdout(log.try_clone().unwrap())).status, 0);
    log.write_all(b"after\n").unwrap();
    assert_eq!(folder.read("log"), b"before\n5\nafter\n");

    let pipe = folder.path("k.csv");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn(move || std::fs::read(pipe).unwrap());
    folder.run(&["gram", "spectrum(1)", "a.txt", "-o", "k.csv"]);
    assert_eq!(reader.join().unwrap(), b"5\n");
}

#[test]
fn a_link_is_written_through_and_a_read_only_file_is_kept() {
    let folder = Folder::new();
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode();
    folder.write("a.txt", "aab\n");
    symlink("real.tsv", folder.path("link.tsv")).unwrap();
    folder.run(&["gram", "spectrum(1)", "a.txt", "-o", "link.tsv"]);
    assert!(folder.path("link.tsv").is_symlink());
    assert_eq!(mode("real.tsv"), mode("a.txt"));

    std::fs::set_permissions(folder.path("real.tsv"), Permissions::from_mode(0o444)).unwrap();
    folder.fails(&["gram", "spectrum(2)", "a.txt", "-o", "link.tsv"], 1, "read-only");
    assert_eq!(folder.read("real.tsv"), b"5\n");
    symlink("loop.tsv", folder.path("loop.tsv")).unwrap();
    folder.fails(&["gram", "spectrum(1)", "a.txt", "-o", "loop.tsv"], 1, "symbolic links");
}
