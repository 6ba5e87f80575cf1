"""Fine-tunes a small pretrained model with Hugging Face's `Trainer`, to tell two topics apart.

    pip install torch transformers accelerate
    halfstep tune -- python hugging_face_trainer.py

The model, about 90 MB, is downloaded on the first run.
"""

import itertools

import transformers

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TOPICS = [
    ["soup", "bread", "pasta", "curry", "salad", "cheese", "rice", "cake"],
    ["train", "ferry", "flight", "taxi", "tram", "bus", "bicycle", "subway"],
]
FRAMES = ["The {} was {}.", "I found the {} rather {}.", "Our {} turned out {}.", "That {}? So {}!"]
QUALITIES = ["cheap", "slow", "lovely", "awful", "ordinary", "surprising"]

transformers.set_seed(0)
tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
model = transformers.AutoModelForSequenceClassification.from_pretrained(MODEL, num_labels=2)
examples = [
    {**tokenizer(frame.format(thing, quality)), "label": label}
    for label, things in enumerate(TOPICS)
    for thing, frame, quality in itertools.product(things, FRAMES, QUALITIES)
]
settings = transformers.TrainingArguments("trainer_output", learning_rate=5e-5, num_train_epochs=1)
transformers.Trainer(model, settings, train_dataset=examples, processing_class=tokenizer).train()
