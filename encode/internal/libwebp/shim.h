// Calls into the libwebp that github.com/chai2010/webp compiles into the program.

#include "include/encode.h"

// From libwebp's decode.h and demux.h.
#define DEMUX_ABI_VERSION 0x0107
typedef struct { const uint8_t *bytes; size_t size; } WebPData;
typedef struct WebPAnimDecoder WebPAnimDecoder;
uint8_t *WebPDecodeRGBAInto(const uint8_t *data, size_t size, uint8_t *out, size_t out_size, int stride);
WebPAnimDecoder *WebPAnimDecoderNewInternal(const WebPData *data, const void *options, int version);
int WebPAnimDecoderGetNext(WebPAnimDecoder *decoder, uint8_t **canvas, int *timestamp);
void WebPAnimDecoderDelete(WebPAnimDecoder *decoder);

// encode takes straight RGBA in pix when u is null, and else the planes of 4:2:0 video-range YUV.
static int encode(uint8_t *pix, int stride, uint8_t *u, uint8_t *v, int uv_stride,
                  int width, int height, int quality, int method, WebPMemoryWriter *out) {
	WebPConfig config;
	WebPPicture picture;
	WebPMemoryWriterInit(out);
	if (!WebPConfigInit(&config) || !WebPPictureInit(&picture)) return VP8_ENC_ERROR_INVALID_CONFIGURATION;
	config.quality = quality;
	config.method = method;
	config.alpha_filtering = 0;
	config.thread_level = 1; // the same bytes, with alpha coded beside the colours
	picture.width = width;
	picture.height = height;
	picture.writer = WebPMemoryWrite;
	picture.custom_ptr = out;
	if (u) {
		picture.y = pix, picture.u = u, picture.v = v;
		picture.y_stride = stride, picture.uv_stride = uv_stride;
	}
	if (u || WebPPictureImportRGBA(&picture, pix, stride)) WebPEncode(&config, &picture);
	int status = picture.error_code;
	WebPPictureFree(&picture);
	return status;
}
