"""The names of some ordinary actions. A model from words measures its labels from their average."""

EVERYDAY_ACTIONS = (
    "applying make-up", "carrying a box", "cleaning a floor", "cooking", "crawling", "crying", "cutting wood",
    "dancing", "digging", "doing push-ups", "doing yoga", "drawing", "drinking", "driving a car", "eating",
    "feeding an animal", "fighting", "fishing", "folding clothes", "gardening", "getting dressed", "hugging",
    "juggling", "laughing", "lifting weights", "lying in bed", "making a phone call", "opening a door",
    "playing cards", "playing football", "playing guitar", "playing piano", "playing tennis", "reading",
    "repairing a machine", "riding a bicycle", "riding a horse", "rowing", "shaking hands", "shopping", "singing",
    "skating", "skiing", "smoking", "swimming", "talking", "typing", "washing dishes",
)  # fmt: skip
