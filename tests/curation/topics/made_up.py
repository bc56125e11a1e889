"""Made-up claims on three subjects, twelve of each."""

WAR = [
    "Russian troops shelled Kharkiv overnight.",
    "Ukraine shot down forty Russian missiles in one day.",
    "A video shows Russian tanks entering Kyiv.",
    "Zelensky fled Kyiv when the invasion began.",
    "Ukrainian soldiers retook the city of Kherson.",
    "Putin ordered more troops to the front in Donbas.",
    "NATO sent fighter jets to Ukraine.",
    "A photo shows a bombed theatre in Mariupol, Ukraine.",
    "Russia lost a thousand tanks in Ukraine.",
    "Ukrainian drones sank a Russian warship.",
    "Millions of refugees left Ukraine after the invasion.",
    "Moscow and Kyiv agreed on a ceasefire.",
]
VACCINES = [
    "The measles vaccine is given in two doses.",
    "Flu shots are free at every pharmacy.",
    "The new vaccine was tested on 30,000 volunteers.",
    "Nine in ten children are vaccinated against polio.",
    "A booster shot protects against the virus for a year.",
    "Nurses must be vaccinated against hepatitis.",
    "The vaccine has to be kept frozen.",
    "Vaccination wiped out smallpox.",
    "Clinics ran out of Covid vaccines in March.",
    "Immunisation rates fell during the pandemic.",
    "Pfizer doubled the price of its vaccine.",
    "Most side effects of the jab pass within a day.",
]
TAXES = [
    "The governor raised the sales tax twice.",
    "Property taxes have doubled in ten years.",
    "Half of all households pay no income tax.",
    "The budget cuts taxes for the richest families.",
    "Our state has the highest corporate tax rate.",
    "Says the senator voted for a tax on petrol.",
    "Small businesses will get a tax credit.",
    "The IRS audits fewer millionaires than before.",
    "Tax revenue rose after the rates were cut.",
    "The estate tax falls on few family farms.",
    "Middle-class taxpayers will owe $900 more.",
    "The plan closes every tax loophole.",
]
CLAIMS = WAR + VACCINES + TAXES
