const { guarded } = require("../middleware");
const { claimOffer, findOffers, makeOffer } = require("../services/offers");

const list = guarded(async (req, res) => {
  res.json(await findOffers(String(req.query.variety ?? "")));
});

const create = guarded(async (req, res) => {
  const { variety, packets } = req.body;
  res.status(201).json(await makeOffer(req.gardener, variety, packets));
});

const claim = guarded(async (req, res) => {
  res.json(await claimOffer(req.gardener, req.params.offerId, req.body.packets));
});

module.exports = { list, create, claim };
