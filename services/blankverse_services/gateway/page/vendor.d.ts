export * from "../../../../web/vendor.js";
