def test_reaches_a_verdict_in_a_fresh_folder_and_says_what_is_simulated(cli):
    done = cli.run("demo").expect(0)
    assert "Verdict: killed" in done.out
    assert "simulated" in done.err
    assert "shortened" in done.err
    assert cli.bed.handshakes == [], "the operator's CONNECT_TO must not apply"
    (folder,) = (cli.folder / "output").iterdir()
    (line,) = cli.run("verify", "--json", folder).expect(0).lines
    assert (line["consistent"], line["verdict"]) == (True, "killed")


def test_crawl_works_outside_the_checkout(cli):
    cli.run("crawl", "cdx", *cli.cards(["https://a.example/"])).expect(0)
    assert (cli.folder / "output" / "captures.jsonl").is_file()
