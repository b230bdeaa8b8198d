"""Chinese."""

from keras_dcnlg.language.base import Language


class Chinese(Language):
    """Adds fallback sentences with Chinese punctuation, and the words for a flag."""

    code = "zh"
    yes_words, no_words = ("是", "有"), ("否", "无")
    fallback_without_subject = "{relation}是{value}。"
    fallback_sentence = "{subject}的{relation}是{value}。"
    other_date_styles = ("{year}年{m}月{day}号",)
