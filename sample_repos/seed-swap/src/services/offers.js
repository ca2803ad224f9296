const Offer = require("../models/offer");
const Refusal = require("../refusal");

async function findOffers(variety) {
  return Offer.find(variety ? { variety } : {}).sort({ createdAt: -1 });
}

async function makeOffer(gardener, variety, packets) {
  return Offer.create({ variety, packets, owner: gardener._id });
}

async function claimOffer(gardener, offerId, packets) {
  const offer = await Offer.findById(offerId);
  if (!offer) throw new Refusal(404, "No such offer");
  if (!offer.canSpare(packets)) throw new Refusal(409, `Only ${offer.packets} packets are left`);
  offer.packets -= packets;
  offer.claims.push({ gardener: gardener._id, packets });
  return offer.save();
}

module.exports = { findOffers, makeOffer, claimOffer };
