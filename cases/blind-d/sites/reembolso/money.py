import re


def parse(text):
    """Cents for an amount such as 1.234,56, or None."""
    found = re.fullmatch(r"(\d+|\d{1,3}(?:\.\d{3})+)(?:,(\d{1,2}))?", text.strip())
    if not found:
        return None
    return int(found[1].replace(".", "")) * 100 + int((found[2] or "").ljust(2, "0"))


def show(cents):
    return f"R$ {cents // 100:,}".replace(",", ".") + f",{cents % 100:02}"
