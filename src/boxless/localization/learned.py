from boxless.vision.detector import Detector


class L(Detector, name="learned"):
    pass
