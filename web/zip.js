import { configure } from "@zip.js/zip.js/lib/zip-core-native.js";

// The page's content security policy allows no workers that are made from blobs.
configure({ useWebWorkers: false });

export {
  BlobReader,
  BlobWriter,
  ZipReader,
  ZipWriter,
} from "@zip.js/zip.js/lib/zip-core-native.js";
