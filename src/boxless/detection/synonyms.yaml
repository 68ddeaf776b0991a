# CLASS: [detector labels that count as it]. Model-labelled, from the names alone.
#
# An entry applies to a dataset class of that name, or with that name between its slashes. Case,
# spaces and punctuation are ignored, and a label of the class's own name needs no entry. Entries
# do not chain. A label is listed when its box would be a fair box for the class: another word for
# it, or a kind of it, but not a part of it or a group. Misspellings are the detectors' own.
# No COCO name is listed under another, so a COCO detector maps one to one onto COCO's classes.

# People
person: [adult, athlete, baby, baseball player, batter, bicyclist, biker, boy, bride, bus driver,
  catcher, chef, child, coach, conductor, cowboy, customer, cyclist, driver, employee, engineer,
  father, female, gentleman, girl, groom, guy, jockey, kid, lady, little girl, male, man, mother,
  motorcyclist, officer, passenger, pedestrian, photographer, pilot, player, police officer,
  policeman, racer, referee, rider, she, skateboarder, skater, skier, skiier, snowboarder,
  soccer player, soldier, spectator, student, surfer, tennis player, toddler, tourist, umpire,
  woman, worker, young man]

# Furniture and rooms
baby seat: [car seat, high chair]
baby walker: [stroller]
bed: [bed frame, mattress]
bench: [park bench]
blanket: [bedding, bedspread, comforter, quilt, sheet]
cabinet: [cabinet door, cupboard, dresser, medicine cabinet]
chair: [armchair, beach chair, folding chair, lounge chair, office chair, recliner, seat]
closet: [wardrobe]
couch: [sofa]
dining table: [picnic table, table, tabletop]
door: [garage door, glass door, shower door]
doorknob: [door handle, knob]
doorway: [archway, door frame, entrance]
faucet: [tap]
floor: [area rug, carpet, flooring, rug, tile floor]
light: [ceiling light, chandelier, desk lamp, floor lamp, lamp, lantern, light bulb,
  light fixture, sconce, table lamp]
picture: [artwork, drawing, painting, photo, photograph, picture frame, portrait, poster]
pillow: [cushion, pillowcase, throw pillow]
potted plant: [flower pot, plant, planter]
shelf: [bookcase, bookshelf]
sink: [basin, bathroom sink]
sofa: [couch]
stool: [bar stool, ottoman]
table: [coffee table, computer desk, desk, dining table, end table, nightstand, picnic table,
  side table, tabletop]
toilet: [toilet bowl, urinal]
vase: [urn]
window: [front window, glass window, window frame]

# Appliances and electronics
camera: [video camera]
cell phone: [iphone, phone, smartphone]
clock: [alarm clock]
electric fan: [ceiling fan, fan]
hair drier: [hair dryer]
keyboard: [computer keyboard]
laptop: [computer, laptop computer]
monitor: [computer monitor, computer screen, television, tv, tv monitor]
mouse: [computer mouse]
oven: [cooker, stove, toaster oven]
phone: [cell phone, iphone, smartphone, telephone]
refrigerator: [freezer, fridge]
remote: [controller, game controller, remote control, wii controller, wii remote]
television: [monitor, tv, tv monitor]
tv: [computer monitor, computer screen, monitor, television, tv monitor]
vacuum: [vacuum cleaner]

# Things to carry and wear
bag: [backpack, briefcase, handbag, luggage, pouch, purse, sack, shopping bag, suitcase, trash bag]
book: [magazine]
box: [cardboard box, carton, crate, package, pizza box, tissue box]
clothes: [blazer, blouse, clothing, coat, dress, dress shirt, garment, gown, hoodie, jacket, jean,
  jersey, outfit, pajama, pant, polo shirt, raincoat, robe, shirt, short, skirt, slack, suit,
  suit jacket, sweater, sweatpants, sweatshirt, tank top, tee shirt, trousers, tshirt, undershirt,
  vest]
handbag: [bag, purse, shopping bag]
medicine: [pill, pill bottle]
notebook: [binder, book, folder, notepad]
paper: [envelope, newspaper, page, receipt]
scissors: [scissor]
shoe: [athletic shoe, boot, cleat, flip flop, sandal, sneaker, tennis shoe]
suitcase: [briefcase, luggage]
teddy bear: [stuffed animal, stuffed bear, teddy]
tie: [bow tie, necktie]
towel: [bath towel, cloth, hand towel, paper towel]
toy: [balloon, doll, figurine, kite, stuffed animal, stuffed bear, teddy, teddy bear]
umbrella: [beach umbrella, parasol]

# Tableware
bottle: [beer bottle, ketchup bottle, soap bottle, soda bottle, spray bottle, water bottle,
  wine bottle]
bowl: [mixing bowl]
cup: [coffee cup, coffee mug, mug]
cup/glass/bottle: [beverage, can, drink, jar, jug, soda can]
dish: [bowl, mixing bowl, pan, paper plate, plate, platter, pot, saucer, serving tray, skillet,
  tray]
glass: [wine glass]
knife: [butter knife]
wine glass: [glass]

# Food
banana: [banana bunch, plantain]
bread: [bagel, baked good, bun, burger, croissant, hamburger, hot dog, roll, sandwhich, sandwich,
  toast]
broccoli: [brocolli]
cake: [birthday cake, brownie, cupcake, muffin]
donut: [doughnut]
food: [apple, bacon, bagel, baked good, banana, beef, birthday cake, biscuit, bread, breakfast,
  broccoli, brocolli, brownie, bun, cake, candy, carrot, cereal, cheese, chip, chocolate, cookie,
  cracker, croissant, cupcake, dessert, dinner, donut, egg, french fries, french fry, fruit, ham,
  hot dog, ice cream, lunch, macaroni, meal, meat, muffin, noodle, orange, pancake, pasta, pastry,
  pie, pizza, pizza slice, rice, salad, sausage, snack, soup, steak, toast, vegetable, veggie,
  yogurt]
fruits: [apple, avocado, banana, banana bunch, berry, blackberry, blueberry, cherry, coconut,
  fruit, grape, grapefruit, kiwi, lemon, lime, mango, melon, orange, peach, pear, pineapple,
  raspberry, strawberry, tangerine, watermelon]
groceries: [produce, shopping bag]
orange: [tangerine]
pizza: [pizza slice]
sandwich: [burger, hamburger, sandwhich]
vegetables: [artichoke, asparagus, bean, beet, broccoli, brocolli, cabbage, carrot, cauliflower,
  celery, corn, cucumber, eggplant, garlic, lettuce, mushroom, onion, pea, pepper, potato, pumpkin,
  radish, spinach, squash, sweet potato, tomato, vegetable, veggie, zucchini]

# Sport
baseball bat: [bat]
baseball glove: [baseball mitt, catchers mitt, mitt]
bat: [baseball bat]
frisbee: [disc]
racket: [tennis racket]
ski: [skiis, skis]
skis: [ski, skiis]
sports ball: [ball, baseball, football, soccer ball, tennis ball]
tennis racket: [racket]

# Vehicles and streets
aircraft: [aeroplane, airplane, helicopter, jet]
airplane: [aeroplane, aircraft, jet]
bicycle: [bike, cycle]
boat: [canoe, kayak, raft, sailboat, ship, yacht]
bus: [school bus]
car: [jeep, minivan, police car, sedan, station wagon, suv, taxi, taxi cab, van, vehicle]
motorcycle: [dirt bike, moped, motorbike]
parking meter: [meter]
traffic light: [signal light, stoplight, traffic signal]
train: [locomotive, passenger train, train engine, trolley]
truck: [ambulance, fire truck, food truck, pickup truck]
watercraft: [boat, canoe, kayak, raft, sailboat, ship, yacht]

# Animals
antelope: [gazelle]
bear: [polar bear]
bird: [eagle, flamingo, goose, ostrich, owl, parrot, pigeon, seagull, swan]
cat: [kitten, kitty]
cow: [buffalo, bull, calf, cattle, ox]
dog: [puppy]
horse: [pony]
rabbit: [bunny]
sheep: [lamb, ram]
