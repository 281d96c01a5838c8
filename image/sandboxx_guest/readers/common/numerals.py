"""Numbers in the formats of Word's lists, by their names in ECMA-376 part 1, 17.18.59."""

_LARGEST = 32767  # Word counts no further, and letters and Roman numerals grow with the number
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_HEBREW = dict(
    zip(
        ["ת", "ש", "ר", "ק", *"צפעסנמלכי", *"טחזוהדגבא"],
        [400, 300, 200, 100, *range(90, 0, -10), *range(9, 0, -1)],
        strict=True,
    )
)
# After the last letter come doubled ones: y, z, aa, bb.
_ALPHABETS = {
    "lowerLetter": "abcdefghijklmnopqrstuvwxyz",
    "upperLetter": "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "russianUpper": "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "arabicAbjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
    "thaiLetters": "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ",
    "chicago": "*†‡§",
}
# After the last sign come plain numbers.
_SIGNS = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "decimalEnclosedParen": "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇",
    "decimalEnclosedFullstop": "⒈⒉⒊⒋⒌⒍⒎⒏⒐⒑⒒⒓⒔⒕⒖⒗⒘⒙⒚⒛",
    "ideographEnclosedCircle": "㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
    "aiueo": "ｱｲｳｴｵｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾄﾅﾆﾇﾈﾉﾊﾋﾌﾍﾎﾏﾐﾑﾒﾓﾔﾕﾖﾗﾘﾙﾚﾛﾜｦﾝ",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモ",
    "iroha": "ｲﾛﾊﾆﾎﾍﾄﾁﾘﾇﾙｦﾜｶﾖﾀﾚｿﾂﾈﾅﾗﾑｳ",
    "irohaFullWidth": "イロハニホヘトチリヌルヲワカヨタレソツネナラムウ",
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
}
_DIGITS = {
    "decimalFullWidth": "０１２３４５６７８９",
    "decimalFullWidth2": "０１２３４５６７８９",
    "ideographDigital": "〇一二三四五六七八九",
    "taiwaneseDigital": "○一二三四五六七八九",
    "koreanDigital": "영일이삼사오육칠팔구",
    "hindiNumbers": "०१२३४५६७८९",
    "thaiNumbers": "๐๑๒๓๔๕๖๗๘๙",
}
# One to nine, then ten.
_COUNTING = {
    "chineseCounting": "一二三四五六七八九十",
    "chineseCountingThousand": "一二三四五六七八九十",
    "japaneseCounting": "一二三四五六七八九十",
    "taiwaneseCounting": "一二三四五六七八九十",
    "taiwaneseCountingThousand": "一二三四五六七八九十",
    "chineseLegalSimplified": "壹贰叁肆伍陆柒捌玖拾",
    "ideographLegalTraditional": "壹貳參肆伍陸柒捌玖拾",
    "koreanCounting": "일이삼사오육칠팔구십",
}
_SMALL = (
    *("", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ORDINAL_ENDINGS = {"one": "first", "two": "second", "three": "third", "ve": "fth"}
_ORDINAL_ENDINGS |= {"eight": "eighth", "nine": "ninth", "y": "ieth", "": "th"}


def _sum_of_letters(number: int, values: dict[str, int]) -> str:
    text = ""
    for letters, value in values.items():
        count, number = divmod(number, value)
        text += letters * count
    return text


def _in_words(number: int) -> str:
    for size, name in ((1000, "thousand"), (100, "hundred")):
        if number >= size:
            return f"{_in_words(number // size)} {name} {_in_words(number % size)}".rstrip()
    if number < len(_SMALL):
        return _SMALL[number]
    return f"{_TENS[number // 10 - 2]}-{_SMALL[number % 10]}".rstrip("-")


def _in_letters(number: int, style: str) -> str | None:
    if style in _ALPHABETS:
        rounds, place = divmod(number - 1, len(_ALPHABETS[style]))
        return _ALPHABETS[style][place] * (rounds + 1)
    if number <= len(_SIGNS.get(style, "")):
        return _SIGNS[style][number - 1]
    if style in _COUNTING and number < 100:
        signs = ["", *_COUNTING[style]]
        tens, ones = divmod(number, 10)
        return signs[tens] * (tens > 1) + signs[10] * (tens > 0) + signs[ones]
    match style:
        case "lowerRoman":
            return _sum_of_letters(number, _ROMAN)
        case "upperRoman":
            return _sum_of_letters(number, _ROMAN).upper()
        case "hebrew1":
            return _sum_of_letters(number, _HEBREW).replace("יה", "טו").replace("יו", "טז")
        case "cardinalText":
            return _in_words(number).capitalize()
        case "ordinalText":
            words = _in_words(number)
            ending = next(filter(words.endswith, _ORDINAL_ENDINGS))
            return (words.removesuffix(ending) + _ORDINAL_ENDINGS[ending]).capitalize()
    return None


def format_number(number: int, style: str) -> str:
    """A number in a format that is not known here, or that cannot show it, is decimal."""
    match style:
        case "none" | "bullet":
            return ""
        case "decimalZero":
            return f"{number:02}"
        case "hex":
            return f"{number:X}"
        case "numberInDash":
            return f"- {number} -"
        case "ordinal":
            last = 0 if number % 100 in (11, 12, 13) else number % 10
            return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(last, "th")
    if style in _DIGITS:
        return str(number).translate(str.maketrans("0123456789", _DIGITS[style]))
    return (0 < number <= _LARGEST and _in_letters(number, style)) or str(number)
