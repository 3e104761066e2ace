// SPDX-License-Identifier: GPL-2.0-or-later
// crates [PYRAMIDS]: in a Box2D world, pyramids of crates come to rest, and the game goes on.
#include <cstdio>
#include <cstdlib>

#include "box2d/box2d.h"

int main(int argc, char **argv)
{
	int pyramids = argc > 1 ? std::atoi(argv[1]) : 25;
	b2World world(b2Vec2(0, -10));
	b2PolygonShape floor, crate;

	floor.SetAsBox(6, 0.5f);
	crate.SetAsBox(0.5f, 0.5f);
	for (int pyramid = 0; pyramid < pyramids; pyramid++) {
		b2BodyDef body;
		float left = 14.0f * pyramid;

		body.position.Set(left + 3, -0.5f);
		world.CreateBody(&body)->CreateFixture(&floor, 0);
		body.type = b2_dynamicBody;
		for (int row = 0; row < 6; row++) {
			for (int i = row; i < 6; i++) {
				body.position.Set(left + i - 0.5f * row, row + 0.5f);
				world.CreateBody(&body)->CreateFixture(&crate, 1);
			}
		}
	}
	for (int step = 0; step < 500000 / pyramids; step++)
		world.Step(1 / 60.0f, 8, 3);
	std::printf("%d bodies, %d contacts\n", world.GetBodyCount(), world.GetContactCount());
}
