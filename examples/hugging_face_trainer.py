"""Fine-tunes a small pretrained model with Hugging Face's `Trainer`, to tell two topics apart.

    pip install torch transformers accelerate
    halfstep tune -- python hugging_face_trainer.py --lr {step_size} --out {trial_dir}

The model, about 90 MB, is downloaded on the first run.
"""

import argparse
import itertools

import transformers

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TOPICS = [
    ["soup", "bread", "pasta", "curry", "salad", "cheese", "rice", "cake"],
    ["train", "ferry", "flight", "taxi", "tram", "bus", "bicycle", "subway"],
]
FRAMES = ["The {} was {}.", "I found the {} rather {}.", "Our {} turned out {}.", "That {}? So {}!"]
QUALITIES = ["cheap", "slow", "lovely", "awful", "ordinary", "surprising"]

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=5e-5)
parser.add_argument("--out", default="trainer_output")
args = parser.parse_args()

transformers.set_seed(0)
tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
model = transformers.AutoModelForSequenceClassification.from_pretrained(MODEL, num_labels=2)
examples = [
    {**tokenizer(frame.format(thing, quality)), "label": label}
    for label, things in enumerate(TOPICS)
    for thing, frame, quality in itertools.product(things, FRAMES, QUALITIES)
]
settings = transformers.TrainingArguments(
    args.out,
    learning_rate=args.lr,
    num_train_epochs=1,
    # By default Trainer prints a loss every 500 steps, which a short run never reaches.
    logging_steps=1,
    save_strategy="no",
)
transformers.Trainer(model, settings, train_dataset=examples, processing_class=tokenizer).train()
