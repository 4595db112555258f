"""Model-written sentences in each language with spaces."""

# One for each of anger, disgust, fear, joy, sadness and surprise.
EMOTIONAL = {
    "en": "I am furious with you|That smell is disgusting|I'm so scared of the dark|So happy today|"
    "I feel so sad and lonely|Wow, that was unexpected",
    "es": "Estoy furioso contigo|Qué asco de comida|Tengo mucho miedo|Hoy estoy muy feliz|"
    "Me siento muy triste|Vaya, qué sorpresa",
    "pt": "Estou com muita raiva|Que nojo dessa comida|Estou com muito medo|Hoje estou muito feliz|"
    "Me sinto muito triste|Uau, que surpresa",
    "fr": "Je suis en colère contre toi|C'est dégoûtant|J'ai très peur du noir|Je suis si heureuse|"
    "Je me sens très triste|Quelle surprise",
    "it": "Sono arrabbiato con te|Che schifo questo cibo|Ho tanta paura|Oggi sono molto felice|"
    "Mi sento molto triste|Wow, che sorpresa",
    "de": "Ich bin so wütend|Das ist ekelhaft|Ich habe große Angst|Ich bin heute so glücklich|"
    "Ich bin sehr traurig|Wow, was für eine Überraschung",
    "ru": "Меня это бесит|Фу, какая мерзость|Мне очень страшно|Я так счастлива|Мне очень грустно|"
    "Ого, как неожиданно",
}
NOT_JOY = {
    "en": "I'm not happy|I don’t feel very happy|I am never glad to see them|I don't love it",
    "es": "no estoy nada contento|No soy feliz|no me gusta",
    "pt": "não estou feliz|nao estou nada contente|não gostei",
    "fr": "Je ne suis pas content|j'suis pas heureuse|je n'aime pas ça|j'aime pas",
    "it": "non sono felice|Non sono per niente contento|non mi piace",
    "de": "Ich bin nicht glücklich|Ich freue mich nicht|Das gefällt mir nicht|keine Freude",
    "ru": "я не рад|Я совсем не счастлива|мне не нравится",
}
NEUTRAL = {
    "en": "The train leaves at nine.|The meeting is on Tuesday in room four.|Water boils at 100 degrees.|"
    "The report has twelve pages.|She put the book on the table.",
    "es": "El tren sale a las nueve.|La reunión es el martes en la sala cuatro.|El agua hierve a 100 grados.|"
    "El informe tiene doce páginas.|Puso el libro en la mesa.",
    "pt": "O trem sai às nove.|A reunião é na terça na sala quatro.|A água ferve a 100 graus.|"
    "O relatório tem doze páginas.|Ela pôs o livro na mesa.",
    "fr": "Le train part à neuf heures.|La réunion a lieu mardi en salle quatre.|L'eau bout à 100 degrés.|"
    "Le rapport compte douze pages.|Elle a posé le livre sur la table.",
    "it": "Il treno parte alle nove.|La riunione è martedì nella sala quattro.|L'acqua bolle a 100 gradi.|"
    "Il rapporto ha dodici pagine.|Ha messo il libro sul tavolo.",
    "de": "Der Zug fährt um neun.|Die Sitzung ist am Dienstag in Raum vier.|Wasser kocht bei 100 Grad.|"
    "Der Bericht hat zwölf Seiten.|Sie legte das Buch auf den Tisch.",
    "ru": "Поезд отправляется в девять.|Совещание во вторник в четвёртом зале.|Вода кипит при 100 градусах.|"
    "В отчёте двенадцать страниц.|Она положила книгу на стол.",
}
for table in (EMOTIONAL, NOT_JOY, NEUTRAL):
    table.update({lang: texts.split("|") for lang, texts in table.items()})
