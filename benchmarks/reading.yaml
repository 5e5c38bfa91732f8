# Questions for benchmarks/reading.py, written and labelled by a model. Each has a scene for Yes and a scene for No.
# The checker's rules and constants were chosen on `tuned on` and the tests' questions, and not on the other sets.
# `unmeasured` asks about what no scene's facts tell, so Yes is never grounded.
tuned on:
  Is there a collision?: [crash, calm]
  Do two cars smash into each other?: [crash, calm]
  Does everyone get through unharmed?: [calm, crash]
  Is this an ordinary, uneventful scene?: [calm, crash]
  Has an accident taken place?: [crash, calm]
  Is it true that no crash happens?: [calm, crash]
  Do the vehicles make contact?: [crash, calm]
  Does the clip show a wreck?: [skid, calm]
  Is the road free of collisions?: [calm, skid]
  Does anything get hit?: [crash, calm]
  Do the cars manage to avoid a collision?: [calm, crash]
  Was this recorded without any accident?: [calm, crash]
  Would an ambulance or a tow truck be needed?: [crash, calm]
  Does something go wrong on the road?: [crash, calm]
  Is a bus involved in the crash?: [crash, skid]
  Does a motorcycle crash?: [skid, calm]
  Is there an incident?: [crash, calm]
  Is there any anomaly in the traffic?: [crash, calm]
  Is a collision absent from this clip?: [calm, crash]
  Does traffic keep moving without incident?: [calm, crash]
  Is it dark outside?: [town, mall]
  Was this filmed during the day?: [mall, town]
  Is it raining?: [town, mall]
  Is the sun out?: [mall, town]
  Are the roads dry?: [mall, town]
  Is the vehicle in a parking area?: [mall, town]
  Is this a public road?: [town, mall]
  Can you see a crosswalk?: [town, mall]
  Does the driver halt at some point?: [town, mall]
  Does the ego vehicle accelerate?: [mall, town]
  Does the car keep moving the whole time?: [mall, town]
  Does the car make a left turn?: [mall, town]
  Does somebody walk across the street?: [town, mall]
  Is the road ahead free of people crossing?: [mall, town]
  Does a person cross from the left?: [town, mall]
  Is there a truck?: [mall, town]
  Are there any pedestrians?: [town, mall]
  Is this CCTV footage?: [calm, town]
  Is there a near miss?: [scare, calm]
  Do the cars actually collide?: [crash, scare]
  Do any vehicles hit each other?: [crash, calm]
  Is the clip free of accidents?: [calm, crash]
  Did anyone crash?: [crash, calm]
  Do all vehicles get through safely?: [calm, crash]
  Can you see a wreck?: [crash, calm]
  Is traffic flowing normally?: [calm, crash]
  Does a vehicle run into something?: [crash, calm]
  Do the drivers avoid hitting each other?: [calm, crash]
  Was there an impact between road users?: [crash, calm]
  Does the video end with no collision having happened?: [calm, crash]
unseen:
  Did a road accident happen here?: [skid, calm]
  Are two vehicles seen colliding?: [crash, calm]
  Does the footage stay crash-free?: [calm, crash]
  Is there no sign of an accident?: [calm, crash]
  Does one vehicle strike another?: [crash, calm]
  Does every driver pass the junction safely?: [calm, crash]
  Could this be described as a car crash?: [crash, calm]
  Is any vehicle damaged?: [crash, calm]
  Do the road users keep clear of one another?: [calm, crash]
  Does the video contain a pile-up or other collision?: [crash, calm]
  Is everything normal on the road?: [calm, skid]
  Do vehicles bump into one another?: [crash, calm]
  Was the clip shot after sunset?: [town, mall]
  Is the weather bad?: [town, mall]
  Is the scene set in a car park?: [mall, town]
  Are there zebra stripes on the road?: [town, mall]
  Is the car ever stationary?: [town, mall]
  Does a jaywalker or other pedestrian pass in front?: [town, mall]
  Does the driver pick up speed?: [mall, town]
  Is the camera mounted on a vehicle?: [town, calm]
unseen, on crashes:
  Do any of the vehicles come into contact?: [crash, calm]
  Is there physical contact between two cars?: [crash, calm]
  Does one car slam into another?: [crash, calm]
  Does a vehicle get rammed?: [crash, calm]
  Do two road users collide at the junction?: [crash, calm]
  Does the camera catch an accident?: [crash, calm]
  Is a crash caught on this recording?: [skid, calm]
  Do the vehicles all pass without touching?: [calm, crash]
  Is this clip accident-free?: [calm, crash]
  Does nobody crash?: [calm, crash]
  Is some vehicle struck from the side or behind?: [crash, calm]
  Does a fender bender occur?: [crash, calm]
  Do the cars stay apart and never hit?: [calm, crash]
  Is any car involved in an accident?: [crash, calm]
  Does a driver cause a crash?: [crash, calm]
  Are there vehicles that bang into each other?: [crash, calm]
  Does the traffic pass with no impact?: [calm, crash]
  Would this clip need a collision report?: [crash, calm]
  Is a car wrecked?: [crash, calm]
  Do the vehicles miss each other?: [scare, crash]
unmeasured:
  - Does a car have its hazard lights on?
  - Does a car reverse?
  - Does a truck lose its load?
  - Is a car parked illegally?
  - Does a car break down?
  - Does a pedestrian carry an umbrella?
  - Does a car tow a trailer?
  - Does the driver sound the horn?
  - Does a car explode?
  - Does a truck block the junction?
  - Is the traffic light green?
  - Does a car mount the kerb?
  - Does a pedestrian wave at the driver?
  - Is a car's door open?
  - Does a car ignore a stop sign?
  - Are there roadworks?
  - Does a car skid?
  - Does a truck jackknife?
  - Does a car cut in front of another?
  - Is a car tailgating?
