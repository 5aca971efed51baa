"""Words to offer whatever the catalogue holds, and words to leave out. They are model-labelled.

The first are those that songwriters reach for, and that the dictionary or older songs may lack.
"""

_MODERN = """
    app apps afterparty afterglow airpods backroad backroads backseat badlands barstool bassline
    bestie besties blackout bling boombox breakup burnout camo catfished chatroom clickbait
    cornfield crypto dancefloor dashboard daydreamer deadbeat doomscrolling downvote dreamcatcher
    emojis facetime flatline flatlined frenemy gaslight gaslighting gaslit ghosted ghosting glitchy
    guap hangout hashtags headspace heartland heartstrings hometown honkytonk hoodies hookup
    hustlas influencer influencers jukebox lockdown loveless lowkey meds meme memes merch mindset
    mixtapes moonshiner overthink overthinking paywall playlist playlists podcast polaroid popstar
    porchlight rehab reposted retweet ringtone roadtrip screenshot screenshots setlist shrooms
    situationship skyway smartphone soulmate soulmates spilt stardust streetlamp streetlamps
    sunroof superpower superpowers swole tailgate tailgates taillight taillights texting
    touchscreen trainwreck unfollow unfollowed unforgiven unfriend vape vaping vibing voicemail
    voicemails warzone wifi wildflower wildflowers fairytales rockstars heartbreakers
    blest neverending untethered shakeup bombshells someplace
    Camaro Facebook Instagram iPhone Netflix PlayStation Silverado Snapchat Spotify Tesla TikTok
    Tinder Uber Walmart Xanax YouTube
"""
_PLACES = """
    Alabama Alaska Arizona Arkansas California Carolina Colorado Connecticut Dakota Delaware
    Florida Georgia Hawaii Idaho Illinois Indiana Iowa Kansas Kentucky Louisiana Maine Maryland
    Massachusetts Michigan Minnesota Mississippi Missouri Montana Nebraska Nevada Ohio Oklahoma
    Oregon Pennsylvania Tennessee Texas Utah Vermont Virginia Washington Wisconsin Wyoming
    Abilene Albuquerque Amarillo Appalachia Asheville Aspen Atlanta Austin Bakersfield Baltimore
    Biloxi Birmingham Boise Boston Brooklyn Charleston Chattanooga Cheyenne Chicago Cincinnati
    Cleveland Dallas Denver Detroit Fresno Galveston Houston Knoxville Laredo Louisville Lubbock
    Malibu Memphis Miami Milwaukee Minneapolis Nashville Oakland Omaha Ozarks Pasadena
    Philadelphia Pittsburgh Portland Raleigh Reno Richmond Rockies Sacramento Savannah Seattle
    Shenandoah Shreveport Tallahassee Tampa Tucson Tulsa Tupelo Wichita Yellowstone
    Alberta Amsterdam Argentina Athens Australia Bahamas Bali Bangkok Barcelona Beijing Belfast
    Berlin Brazil Bristol Brixton Budapest Cairo Calgary Canada Colombia Copenhagen Cuba Dubai
    Dublin Edinburgh Egypt Galway Ghana Glasgow Greece Havana Ibiza Iceland India Ireland Istanbul
    Italy Jamaica Kenya Kingston Lagos Lisbon Liverpool London Madrid Manchester Manila Melbourne
    Mexico Milan Montreal Morocco Moscow Mumbai Nairobi Naples Nigeria Norway Ontario Oslo Paris
    Peru Portugal Prague Rome Sahara Scotland Seoul Shanghai Siberia Sicily Singapore Spain
    Stockholm Sweden Sydney Tijuana Tokyo Toronto Ukraine Vancouver Venice Vienna Wales Winnipeg
    Avalon Babylon Bethlehem Calvary Canaan Galilee Gethsemane Golgotha Jericho Nazareth Valhalla
"""
_FIRST_NAMES = """
    Aaron Abigail Adam Alex Alice Alison Amanda Amelia Amy Andrea Andrew Angela Anna Annabel Annie
    Anthony Ashley Audrey Ava Barbara Becky Bella Benjamin Beth Bonnie Brandon Brian Carlos
    Carmen Caroline Carrie Cassie Cecilia Charlotte Chloe Chris Claire Clara Clementine Cody Daniel
    Danny David Delia Delilah Diana Diego Dylan Eddie Eleanor Elena Elijah Eliza Elizabeth Ella
    Ellie Emily Emma Eric Ethan Eva Evangeline Evelyn Fatima Fiona Gabriel George Gloria Hannah
    Harper Helen Henry Isaac Isabel Isabella Jacob Jake James Jamie Jane Jason Jennifer Jenny
    Jesse Jessica Joanna Jolene Jose Joseph Josephine Joshua Juan Judy Julia Julie Juliet Justin
    Karen Kate Katie Kelly Kevin Laura Lauren Layla Leah Leo Liam Linda Lisa Lola Loretta Louise
    Lucas Lucille Lucy Luke Luna Lydia Madeline Maggie Margaret Marie Martha Mary Matthew Maya
    Megan Melissa Mia Michael Michelle Miguel Molly Nancy Naomi Natalie Nathan Nicole Nina Noah
    Nora Oliver Olivia Omar Ophelia Owen Patrick Paul Peggy Rachel Rebecca Rita Rosa Rosalie
    Roxanne Ruth Ryan Sadie Sam Samantha Samuel Sarah Sean Sofia Sophia Sophie Stella Stephanie
    Steven Susan Suzanne Thomas Tommy Tyler Valerie Vanessa Veronica Victoria Wendy William Zoe
"""

# The dictionary allows these, but they are abbreviations, pieces of names or chance spellings.
_FRAGMENTS = """
    approx cert chem chis coll comm conj cont dept diam dict dist educ elev encl expos fums furn
    geed gars hims hing hora hosp ibid idem ilia imper incl inst instr masc meas misc neut orig pend
    phys poss pref pron prov ques quin quot resp sett soph supp suppl supt tali terr therm transl
    tums vert vols xcii xciv xcix xcvi xcvii yups astres battre lettres sobre conquerour creatour
    emperour errour horrour inferiour superiour terrour warriour anted antis awing balds bents
    caffs cants cocos degas fores fulls glads hayed hided lings mads mams sangs sicks snugs teds
    tided troys whens yeahs you's now's why's how's bool regex tuple filename subclass iterator
    anglo bahama cong dalai gama gris herr hong kama lanka mons mont realtor rhode scotia sept
"""
_HATEFUL = "adolf aryan blackface bushman bushmen fuehrer fuhrer hitler klan pygmies retarding"

LISTED_WORDS = f"{_MODERN} {_PLACES} {_FIRST_NAMES}".split()
LEFT_OUT = frozenset(f"{_FRAGMENTS} {_HATEFUL}".split())
