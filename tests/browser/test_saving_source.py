"""*Try it*, typing and *Save* on an untidy file, in a real JupyterLab."""

from lab import Viewer, answer_rows, ask, expect_one, press, type_in
from playwright.sync_api import expect

TEXT = (
    b"\xef\xbb\xbf// Andr\xe9's kernels\r\n"
    b"void fill(int *a, const int *n) { for (int i = 0; i < *n; i++) a[i] = i; }\n"
    b"void wipe(int *b, const int *m) { for (int i = 0; i < *m; i++) b[i] = -i; }\r\n"
    b"int last = 7;"
)


def test_two_fixes_and_a_typed_edit_are_saved_with_every_other_byte(notebook, page, tmp_path):
    (path := tmp_path / "k.c").write_bytes(TEXT)
    notebook(f"px.Explorer('{path}')")
    Viewer(page)
    about, area = page.locator(".px-about-source"), page.get_by_label("Source", exact=True)
    save = page.locator(".px-program-panel").get_by_role("button", name="Save", exact=True)
    press(page, "Ask")
    ask(page, "Try changes")
    for name, line in (("n", 2), ("m", 3)):
        answer_rows(page, f"restrict on {name}").first.click()
        expect_one(page.locator(".px-tried"), f"an edit to line {line} of the source")
        press(page, "Show the edit")
        expect_one(page.locator(".px-edited-line"), f"restrict {name}")
        save.click()
        expect(about).to_contain_text("Saved k.c.")
        if name == "n":
            press(page, "Undo")
            press(page, "Ask")
            press(page, "Show the answer")
            expect(answer_rows(page).first).to_be_visible()
            expect(page.locator(".px-stale")).to_have_count(0)
    fixed = TEXT.replace(b"*n)", b"*restrict n)").replace(b"*m)", b"*restrict m)")
    assert path.read_bytes() == fixed

    area.press("Control+End")
    area.press_sequentially(" // é")
    area.press("Shift+Enter")
    expect(about).not_to_contain_text("Saved")
    path.write_bytes(fixed.replace(b"7", b"8"))
    save.click()
    expect(about).to_contain_text("k.c was not written")
    press(page, "Overwrite")
    expect(about).to_contain_text("Saved k.c.")
    assert path.read_bytes() == fixed + b" // \xe9"

    # A name that has been typed stays through the next edit.
    type_in(page.locator(".px-path input"), str(copy := tmp_path / "copy.c"))
    area.press("Control+End")
    area.press_sequentially("!")
    area.press("Shift+Enter")
    expect(about).not_to_contain_text("Saved")
    save.click()
    expect(about).to_contain_text("Saved copy.c.")
    assert (path.read_bytes(), copy.read_bytes()) == (fixed + b" // \xe9", fixed + b" // \xe9!")

    # After an edit that does not compile, an answer is not about what the editor shows.
    press(page, "Ask")
    ask(page, "Try changes")
    expect(page.locator(".px-answer")).to_be_visible()
    expect(page.locator(".px-stale")).to_have_count(0)
    press(page, "Program")
    area.fill("int broken(")
    area.press("Shift+Enter")
    press(page, "Ask")
    press(page, "Show the answer")
    expect(page.locator(".px-stale")).to_have_count(1)
