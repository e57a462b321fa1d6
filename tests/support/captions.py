"""Model-written captions for tests."""

COLLIDING = [
    ("A bus is going up the hill.", "A bus is going down the hill."),
    ("A woman is walking up the stairs.", "A woman is walking down the stairs."),
    ("A passenger is getting on the train.", "A passenger is getting off the train."),
    ("A cat climbs up a tall tree in the garden.", "A cat climbs down a tall tree in the garden."),
    ("A man is slicing bread in a small kitchen.", "A woman is slicing bread in a small kitchen."),
    ("A boy is flying a kite on the beach.", "A girl is flying a kite on the beach."),
    ("A man is parking a silver car on the street.", "A woman is parking a silver car on the street."),
    ("A dog is walking along the beach.", "A dog is running along the beach."),
    ("A horse is walking across a green field.", "A horse is running across a green field."),
    ("Two cars wait at a traffic light in the rain.", "Three cars wait at a traffic light in the rain."),
    ("Four plates of pasta stand on a wooden table.", "Five plates of pasta stand on a wooden table."),
]
PARAPHRASES = [
    ("A chef is cooking soup in a large pot.", "A chef cooks soup in a large pot."),
    ("A child is sleeping on a sofa.", "A kid is sleeping on a couch."),
]
TRAFFIC = [
    "A truck is driving up a steep mountain road.",
    "A man is steering a taxi through heavy traffic.",
    "A woman is driving a red van on the highway.",
    "Two buses are stopped at a busy junction.",
    "A pedestrian is walking between cars on a city street.",
    "A police car speeds down a narrow road at night.",
    "A boy is crossing the road in front of a bus.",
    "Three motorcycles are parked at the side of the road.",
    "A man is changing a tyre on a blue car.",
    "A cyclist rides down a street full of cars.",
]
KITCHEN = [
    "A man is frying eggs in a pan on the stove.",
    "A woman is baking a cake in a bright kitchen.",
    "Two cooks are chopping onions in a restaurant kitchen.",
    "A girl is stirring batter in a mixing bowl.",
    "A waiter is walking through the kitchen with a tray of food.",
    "Three pots are boiling on a kitchen stove.",
    "A boy is washing dishes at the kitchen sink.",
    "A man is taking a roast chicken out of the oven.",
]
CAPTIONS = [*(text for pair in COLLIDING + PARAPHRASES for text in pair), *TRAFFIC, *KITCHEN]
