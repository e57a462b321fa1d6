"""Making a seeded model learn a few replies by heart, so that a test knows what it must say."""

import torch


def teach(model, lessons, folder):
    """A lesson is the inputs for a prompt with its reply, and the number of tokens in the prompt alone."""
    model.to("cuda").train()
    optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], 3e-4)
    for _ in range(300):
        losses = []
        for inputs, prompt_length in lessons:
            labels = inputs["input_ids"].clone()
            labels[:, :prompt_length] = -100
            with torch.autocast("cuda", torch.bfloat16):
                loss = model(**inputs.to("cuda"), labels=labels.to("cuda")).loss
            loss.backward()
            losses.append(loss.item())
        if max(losses) < 0.02:
            model.save_pretrained(folder)
            return
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
    raise AssertionError(f"The model did not learn its replies: its losses are {losses}.")
