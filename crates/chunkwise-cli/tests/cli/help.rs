//! Completions and man pages.

use crate::world::{Ended, Kind, World};

#[test]
fn bash_completes_commands_options_and_their_values() {
    let world = World::new(Kind::Sqlite);
    world.write("script", world.run("completions bash").expect(0).stdout);
    for (words, expected) in [
        ("rej", "rejects"),
        ("run --dry", "--dry-run"),
        ("run --checkpoints a", "adopt"),
        ("schema j", "job"),
    ] {
        let script = format!(
            r#". ./script; COMP_WORDS=(chunkwise {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _chunkwise chunkwise "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"
            echo "${{COMPREPLY[@]}}""#
        );
        let offered = Ended::of(&mut world.program("bash", ["-c", &script])).expect(0).stdout;
        assert_eq!(offered.trim(), expected);
    }
    let zsh = world.run("completions zsh --json").expect(0).json();
    assert!(zsh["script"].as_str().unwrap().starts_with("#compdef chunkwise"));
    world.run("completions dos").expect(2).says(&["fish"]);
}

#[test]
fn each_command_has_a_man_page() {
    let world = World::new(Kind::Sqlite);
    assert_eq!(world.run("man pages/man1").expect(0).stdout, "pages/man1/chunkwise.1\n");
    assert!(world.read("pages/man1/chunkwise.1").contains("4 already complete"));
    assert!(world.read("pages/man1/chunkwise-run.1").contains(r"\-\-dry\-run"));
    assert!(world.read("pages/man1/chunkwise-schema-job.1").contains("JSON Schema"));
    world.run("man pages/man1/chunkwise.1").expect(1).says(&["error[io]", "chunkwise.1"]);
}
