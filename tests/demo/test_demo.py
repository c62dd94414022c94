from support import command


def test_the_demo(project):
    result = command("demo", "--dir", project)
    assert result.returncode == 0, result.stderr
    for expected in ("invented", "Primeros años", "Экономика", "secalign run --wikis"):
        assert expected in result.stdout
