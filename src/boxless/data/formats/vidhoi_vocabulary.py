"""VidHOI's words, in the index order of its release (Chiou et al., 2021; Apache-2.0)."""

from boxless.vocabulary import Vocabulary

CLASSES = (
    "person", "car", "guitar", "chair", "handbag", "toy", "baby_seat", "cat", "bottle", "backpack",
    "motorcycle", "ball/sports_ball", "laptop", "table", "surfboard", "camera", "sofa",
    "screen/monitor", "bicycle", "vegetables", "dog", "fruits", "cake", "cellphone", "cup", "bench",
    "snowboard", "skateboard", "bread", "bus/truck", "ski", "suitcase", "stool", "bat", "elephant",
    "fish", "baby_walker", "dish", "watercraft", "scooter", "pig", "refrigerator", "horse", "crab",
    "bird", "piano", "cattle/cow", "lion", "chicken", "camel", "electric_fan", "toilet",
    "sheep/goat", "rabbit", "train", "penguin", "hamster/rat", "snake", "frisbee", "aircraft",
    "oven", "racket", "faucet", "antelope", "duck", "stop_sign", "sink", "kangaroo", "stingray",
    "turtle", "tiger", "crocodile", "bear", "microwave", "traffic_light", "panda", "leopard",
    "squirrel",
)  # fmt: skip

PHRASES = {
    "lean_on": "leaning on", "watch": "watching", "above": "above", "next_to": "next to",
    "behind": "behind", "away": "moving away from", "towards": "moving towards",
    "in_front_of": "in front of", "hit": "hitting", "hold": "holding", "wave": "waving",
    "pat": "patting", "carry": "carrying", "point_to": "pointing to", "touch": "touching",
    "play(instrument)": "playing", "release": "releasing", "ride": "riding", "grab": "grabbing",
    "lift": "lifting", "use": "using", "press": "pressing", "inside": "inside",
    "caress": "caressing", "pull": "pulling", "get_on": "getting on", "cut": "cutting",
    "hug": "hugging", "bite": "biting", "open": "opening", "close": "closing", "throw": "throwing",
    "kick": "kicking", "drive": "driving", "get_off": "getting off", "push": "pushing",
    "wave_hand_to": "waving to", "feed": "feeding", "chase": "chasing", "kiss": "kissing",
    "speak_to": "speaking to", "beneath": "beneath", "smell": "smelling", "clean": "cleaning",
    "lick": "licking", "squeeze": "squeezing", "shake_hand_with": "shaking hands with",
    "knock": "knocking on", "hold_hand_of": "holding the hand of", "shout_at": "shouting at",
}  # fmt: skip
PREDICATES = tuple(PHRASES)

VOCABULARY = Vocabulary.ungrouped(CLASSES, ["person"], CLASSES, PHRASES)
