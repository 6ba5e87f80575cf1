"""Fine-tune a small pretrained BERT to tell which of Python's packages a line of code is from.

    pip install torch transformers accelerate
    halfstep tune -- python finetune.py

The model, 18 MB, is downloaded on the first run. A run takes seconds on a CPU.
"""

import random
import sysconfig
from pathlib import Path

import transformers

MODEL = "google/bert_uncased_L-2_H-128_A-2"
PACKAGES = ["asyncio", "email", "http", "logging", "unittest"]

transformers.set_seed(0)
tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
model = transformers.AutoModelForSequenceClassification.from_pretrained(
    MODEL, num_labels=len(PACKAGES)
)

labels = {
    line.strip(): label
    for label, package in enumerate(PACKAGES)
    for path in sorted(Path(sysconfig.get_path("stdlib"), package).glob("*.py"))
    for line in path.read_text("utf-8").splitlines()
    if len(line.split()) >= 5
}
examples = [
    {**tokenizer(line, truncation=True, max_length=20), "label": labels[line]}
    for line in random.sample(list(labels), 1280)
]

settings = transformers.TrainingArguments(
    "checkpoints",
    learning_rate=5e-5,
    num_train_epochs=3,
    per_device_train_batch_size=32,
    per_device_eval_batch_size=256,
    eval_strategy="epoch",
)
transformers.Trainer(
    model,
    settings,
    train_dataset=examples[:1024],
    eval_dataset=examples[1024:],
    processing_class=tokenizer,
).train()
