"""Says numbers as words: `17`, `1999`, `21st` and `90s`."""

_SMALL = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen
""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_SCALES = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_IRREGULAR_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}
_MAX_DIGITS = 12


def number_words(digits: str) -> list[str]:
    """Four digits are said as a year, and a long number that is not round digit by digit."""
    if digits == "000":  # The tokenizer splits `10,000` at its comma.
        return ["thousand"]
    if digits == "00":
        return ["o'clock"]
    if len(digits) > _MAX_DIGITS or len(digits.rstrip("0")) > 4 or digits.startswith("0"):
        return [_SMALL[int(digit)] if digit != "0" or digits == "0" else "oh" for digit in digits]
    if len(digits) == 4 and digits[1:3] != "00":
        century, year = digits[:2], digits[2:]
        return [*_cardinal(int(century)), *(["hundred"] if year == "00" else number_words(year))]
    return _cardinal(int(digits))


def ordinal_words(digits: str) -> list[str]:
    *words, last = _cardinal(int(digits)) if len(digits) <= _MAX_DIGITS else number_words(digits)
    regular = f"{last[:-1]}ieth" if last.endswith("y") else f"{last}th"
    return [*words, _IRREGULAR_ORDINALS.get(last, regular)]


def _cardinal(number: int) -> list[str]:
    if number < len(_SMALL):
        return [_SMALL[number]]
    scale = next((scale for scale in _SCALES if number >= scale), 10)
    count, rest = divmod(number, scale)
    words = [_TENS[count - 2]] if scale == 10 else [*_cardinal(count), _SCALES[scale]]
    return words + (_cardinal(rest) if rest else [])
