"""Chinese."""

from keras_dcnlg.language.base import Language


class Chinese(Language):
    """Joins words and sentences with no space, and has a fallback sentence with its own punctuation."""

    code = "zh"
    space = ""
    fallback_sentence = "{subject}的{relation}是{value}。"
    other_date_styles = ("{year}年{m}月{day}号",)
